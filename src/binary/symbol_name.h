/* From the names that linkers know to those that programmers do. */
#pragma once

#include <stdbool.h>

#include "base/arena.h"

struct readable_name {
    const char *name;
    const char *signature;
};

/* The length without a version (`@GLIBC_2.2.5`) or a compiler's suffix (`.cold`, `.isra.0`). */
size_t symbol_name_stem(const char *symbol);

/* By the rules of C++ or Rust. */
bool symbol_name_is_mangled(const char *symbol);

/* Of two names for one function: whether the first is the likelier to be known. */
bool symbol_name_is_plainer(const char *name, const char *other);

/* The stem, demangled; as it is, if that fails or would cost too much. */
struct readable_name symbol_name_readable(const char *symbol, struct arena *arena);
