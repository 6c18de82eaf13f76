/*
 * Where one build of CPython keeps what we read, as offsets in bytes. From 3.13 the binary says so
 * itself, at the start of `_PyRuntime`; before that, they are the same throughout a minor version.
 */
#pragma once

#include "binary/binary.h"

/* No frame, and no head of a code object or a string, is read further than this. */
#define LAYOUT_OBJECT_LIMIT 256

struct layout {
    uint32_t first_interpreter; /* in _PyRuntime */
    uint32_t interpreter_next;
    uint32_t interpreter_threads;

    uint32_t thread_next;
    uint32_t thread_current; /* its cframe, or without those its frame */
    uint32_t thread_chunk;   /* of frames; the first free byte of that follows, and then its end */

    bool has_cframes; /* one on the C stack for each run of the evaluator */
    uint32_t cframe_frame;
    uint32_t cframe_previous;

    uint32_t frame_code;
    uint32_t frame_previous;
    uint32_t frame_instruction;
    uint32_t frame_owner;
    uint32_t frame_is_entry; /* 0 where each run of the evaluator has a frame of its own instead */
    uint32_t frame_copy;     /* which thread's copy of the bytecode it runs; 0 if there are none */

    uint32_t code_file;
    uint32_t code_name;
    uint32_t code_lines;
    uint32_t code_first_line;
    uint32_t code_version; /* 0 if there is none; else between the last two */
    uint32_t code_copies;
    uint32_t code_bytecode;

    uint32_t object_type;
    uint32_t object_size; /* how many items a code object, a string or a bytes object has */
    uint32_t type_name;
    uint32_t bytes_data;
    uint32_t string_state;
    uint32_t string_kind_shift;
    uint32_t string_ascii_data;
    uint32_t string_other_data;
};

/* As PY_VERSION_HEX; 0 before 3.11. */
uint32_t layout_version(struct binary *binary);

/* Whether we know the minor version of a PY_VERSION_HEX. */
bool layout_knows(uint32_t version);

/* False for a build that we do not know. `runtime` is the address of _PyRuntime in the binary. */
bool layout_find(struct binary *binary, struct layout *layout, uint64_t *runtime);
