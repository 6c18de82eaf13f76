/* The linker's stubs, through which code calls into other files. x86 only. */
#pragma once

#include "binary/binary.h"
#include "binary/dynamic.h"

struct plt_target {
    char *name;        /* the caller's to free; NULL if the stub has a resolver instead */
    uint64_t resolver; /* the address of an indirect function of this file */
};

bool plt_entry_bounds(const struct elf_file *file, uint64_t address, struct symbol *entry);

/* Searches the relocations, so keep the answer. */
bool plt_entry_target(const struct dynamic *dynamic, struct symbol entry,
                      struct plt_target *target);
