/* The line table of a jitdump's debug record. */
#pragma once

#include "base/cursor.h"
#include "jit/code.h"

/*
 * Some JITs add the size of an ELF header to each entry's address, to suit `perf inject`. Nothing
 * in a dump says so, but its tables soon show it.
 */
enum line_shift {
    LINE_SHIFT_UNKNOWN,
    LINE_SHIFT_NONE,
    LINE_SHIFT_ELF_HEADER
};

/*
 * Reads the record from its count of entries on. `shift` is what the dump's earlier tables have
 * shown. False, and the code has no lines, if the table is damaged.
 */
bool jitdump_read_lines(struct cursor in, enum line_shift *shift, struct code *code);
