/*
 * Puts an ELF file together again from its segments in a process. A long-running program often
 * outlives its libraries' files, and the segments still hold the unwind table and the exports.
 */
#pragma once

#include "base/buffer.h"
#include "target/memory.h"
#include "target/procfs.h"

/* For 64-bit files. False if `mapping` is not a part of one. */
bool loaded_elf_rebuild(struct memory *memory, const struct raw_mapping *mapping,
                        struct buffer *file);
