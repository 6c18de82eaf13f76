/*
 * The files that hold a binary's debug information, where GDB's manual says that they are. Only a
 * file that is proven to belong, by build id or else by checksum, is returned.
 */
#pragma once

#include "binary/elf_file.h"

/* A file, and the name that it has below `root` (-1 for ours). */
struct located_file {
    struct elf_file *file; /* NULL if none was found */
    char *path;
    int root;
    bool lacked_descriptor; /* so the search may have missed it */
};

/* An installed debug file, by build id or `.gnu_debuglink`: below the binary's root, then ours. */
struct located_file debug_file_find(const struct located_file *binary);

/* From the servers of DEBUGINFOD_URLS, if it is set and libdebuginfod is installed. Slow. */
struct located_file debug_file_download(const struct elf_file *binary);

/* The file that dwz moved shared DWARF to, by `.gnu_debugaltlink`. Finding none is an error. */
struct error *debug_file_find_shared(const struct located_file *owner, struct located_file *shared);

/* The symbols that `.gnu_debugdata` holds. `*mini` is NULL if there is no such section. */
struct error *debug_file_unpack_mini(const struct elf_file *file, struct elf_file **mini);

/* Leaves the root open. */
void located_file_close(struct located_file *located);
