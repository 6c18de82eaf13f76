/* The line table of a jitdump's debug record. */
#pragma once

#include "base/cursor.h"
#include "jit/code.h"

/* Some JITs add the size of an ELF header to each entry's address, to suit `perf inject`. */
#define JITDUMP_LINE_SHIFT 0x40

/*
 * Reads the record from its count of entries on. Entries up to JITDUMP_LINE_SHIFT past the code's
 * end are kept. False, and the code has no lines, if the table is damaged.
 */
bool jitdump_read_lines(struct cursor in, struct code *code);
