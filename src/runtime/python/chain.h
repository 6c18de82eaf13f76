/*
 * The interpreter's frames of a thread that is held still.
 *
 * One run of the evaluator, a C function, works through any number of Python calls. Each run keeps
 * a record in its own C frame, and we call the address of that its anchor. The anchors say whose
 * thread state is whose, and later where the Python frames belong among the C ones.
 */
#pragma once

#include "base/vector.h"
#include "runtime/python/layout.h"
#include "runtime/python/pages.h"
#include "target/capture.h"

/* The thread waits while they are read, for about a tenth of a microsecond each. */
#define CHAIN_FRAME_LIMIT 4096

/* Of a last run that was cut off before its anchor. */
#define CHAIN_NO_ANCHOR UINT64_MAX

struct chain_frame {
    uint64_t code; /* 0 stands for frames that could not be read */
    uint64_t instruction;
    uint32_t copy; /* of the bytecode; 0 for the one in the code object */
};

struct chain_run {
    uint64_t anchor;
    uint32_t first_frame; /* its innermost */
    uint32_t frame_count;
};

enum chain_end {
    CHAIN_BROKEN,
    CHAIN_WHOLE,
    CHAIN_TOO_DEEP,
};

/* Set the first two fields, and leave the rest zero. */
struct chain {
    const struct layout *layout;
    uint64_t runtime; /* the address of _PyRuntime */

    VECTOR(struct chain_run) runs; /* from the innermost outwards */
    VECTOR(struct chain_frame) frames;
    enum chain_end end;
    bool has_several_interpreters;

    struct map states; /* by tid: where its thread state was last found */
    struct pages pages;
};

void chain_read(struct chain *chain, const struct still_thread *thread);

/* While the thread is still held: where its copy of the bytecode of a code object starts; or 0. */
uint64_t chain_find_copy(struct chain *chain, uint64_t code, uint32_t copy);

void chain_free(struct chain *chain);
