#pragma once

#include "jit/code.h"

enum php_kind {
    PHP_FOREIGN,
    PHP_COMPILED,
    PHP_STUB,
    PHP_EXIT_STUBS,   /* each pushes the number of one exit from a trace */
    PHP_EXIT_HANDLER, /* where they lead */
};

bool php_read_label(struct code *code);

/* `code` may be NULL. */
enum php_kind php_kind_of(const struct code *code);
