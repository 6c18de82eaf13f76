/* The running kernel's symbols. */
#pragma once

#include "binary/binary.h"

struct kernel_symbols;

/* From a file in the form of /proc/kallsyms. Fails, with the fix, if its addresses are hidden. */
struct error *kernel_symbols_load(const char *path, struct kernel_symbols **symbols);

/* NULL if the address is in no function. */
const char *kernel_symbols_find(const struct kernel_symbols *symbols, uint64_t address,
                                struct symbol *bounds);

void kernel_symbols_free(struct kernel_symbols *symbols);
