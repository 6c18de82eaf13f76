/* From V8's objects to the programmer's terms: functions, scripts and lines. */
#pragma once

#include "jit/code.h"
#include "runtime/node/v8_objects.h"

/* A script's name, and where its lines end. It is the heap's, until v8_scripts_trim. */
struct v8_script;

/* NULL if the SharedFunctionInfo has none, or it cannot be read. */
const struct v8_script *v8_script_of(struct v8_heap *heap, uint64_t shared);

/* The line, from 1, of a character's position; 0 if unknown. */
uint32_t v8_script_line(const struct v8_script *script, uint32_t position);

/* Forgets all scripts if they have come to take much memory. */
void v8_scripts_trim(struct v8_heap *heap);
void v8_scripts_forget(struct v8_heap *heap);

/* A SharedFunctionInfo, as its label would give it. The texts go into `arena`. */
bool v8_function_read(struct v8_heap *heap, uint64_t shared, struct arena *arena,
                      struct source_function *function);

/* The positions of its first character and of its end. */
bool v8_function_extent(struct v8_heap *heap, uint64_t shared, struct code_span *characters);

/* A source position has a character's position in a script, and says which function's that is. */
static inline bool v8_position_in_script(uint64_t position, uint32_t *character)
{
    uint32_t field = (position >> 1) & 0x3fffffff;
    *character = field - 1;
    return !(position & 1) && field;
}

/* 0 for the code's own function; else an index into its inlining positions, counted from 1. */
static inline uint32_t v8_position_inlining(uint64_t position)
{
    return (position >> 31) & 0xffff;
}

/* From `offset`, in machine code or bytecode, up to the next entry's. */
struct v8_position {
    uint32_t offset;
    uint64_t position;
};

typedef VECTOR(struct v8_position) v8_positions;

/* Adds the entries of a source position table, which come in order of offset. */
bool v8_positions_read(struct v8_heap *heap, uint64_t table, v8_positions *positions);
