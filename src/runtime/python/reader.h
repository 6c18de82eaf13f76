/*
 * Writes the capture of a held thread, for snapshot.h. It stands on its own, and is all varints:
 *
 *   the enum chain_end
 *   how many functions; and for each, its bytecode's address and a sized block that is empty if it
 *       could not be read: the size of its bytecode, its first line, its name, its file and its
 *       line table, these three as the size of an item and a sized block
 *   how many runs; and for each, its anchor and how many frames; and for each of those, its
 *       function, counted from 1 or else 0, and its offset in the bytecode
 */
#pragma once

#include "runtime/python/chain.h"
#include "runtime/python/objects.h"
#include "runtime/python/recent.h"

struct reader {
    struct layout layout;
    pid_t pid;
    uint64_t text_start; /* of the interpreter's machine code */
    uint64_t text_size;
    struct chain chain;
    struct objects objects;
    struct recent recent;
    bool trusts_versions; /* in this capture: another interpreter, or a fork, gives out the same */
    struct buffer function;
};

/* `runtime` is the address of _PyRuntime in the process. */
struct reader *reader_new(const struct layout *layout, pid_t pid, uint64_t runtime,
                          uint64_t text_start, uint64_t text_end);

void reader_capture(struct reader *reader, const struct still_thread *thread, struct buffer *out);

/* It may be NULL. */
void reader_free(struct reader *reader);
