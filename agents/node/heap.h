/*
 * Reading V8's objects from inside one of its callbacks, during which nothing moves. A wrong offset
 * would crash the program, so this is only for releases whose layout is known, and every object's
 * type is checked before its fields are read. An object is a tagged pointer; NULL stands for none,
 * and every function passes it on.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum heap_kind {
    HEAP_BYTES,
    HEAP_ARRAY,
    HEAP_BYTECODE,
    HEAP_CODE,
    HEAP_SCRIPT,
    HEAP_KIND_COUNT
};

/* The most instance types that one kind has: plain, trusted and protected. */
#define HEAP_KIND_TYPES 3

/* What V8 does not export as a v8dbg_ constant in every release. Offsets are in bytes. */
struct heap_release {
    const char *version;
    int bytecode_positions;
    int function_script;
    int instructions_code; /* from the holder of instructions to its Code; 0 if it is the Code */
    int code_data;         /* deoptimisation data, or a baseline function's bytecode */
    int code_positions;
    int position_flag_bits; /* below the code offset, in an entry of a position table */
};

struct heap {
    const struct heap_release *release;
    int types[HEAP_KIND_COUNT][HEAP_KIND_TYPES];
    int map_type;
    int bytecode_data;
    int instructions;
    int script_line_ends;
    int inlining_positions_index;
};

struct heap_bytes {
    const uint8_t *at;
    size_t size;
};

/* False if this V8 is not one that can be read. */
bool heap_open(struct heap *heap, const char *version);

/* The objects that own these first instructions, which must be in the heap. */
const char *heap_bytecode_around(const struct heap *heap, const char *instructions);
const char *heap_code_around(const struct heap *heap, const char *instructions);

const char *heap_field(const struct heap *heap, const char *object, int offset,
                       enum heap_kind kind);
const char *heap_element(const struct heap *heap, const char *array, size_t index,
                         enum heap_kind kind);

struct heap_bytes heap_bytes(const char *bytes);
struct heap_bytes heap_bytecode(const struct heap *heap, const char *bytecode);

/* The line, from 1, of a position in a script; 0 if unknown. */
uint32_t heap_script_line(const char *script, const char *line_ends, uint32_t position);
