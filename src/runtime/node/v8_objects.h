/*
 * V8's objects, read from outside while the program runs. An object is a tagged pointer; 0 stands
 * for none, and every function passes it on. Each object's type is checked, but the collector may
 * have put another of that type in its place: whoever holds an old pointer must cross-check.
 * Strings are in v8_strings.h; functions, scripts and positions are in v8_source.h.
 */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "runtime/node/v8_layout.h"
#include "target/memory.h"

#define V8_WORD 8
#define V8_OBJECT_TAG 1

/* Offsets that are the same in every release. */
#define V8_ARRAY_LENGTH 8
#define V8_ARRAY_DATA 16
#define V8_SHARED_DATA 8
#define V8_INSTRUCTIONS_CODE 8
#define V8_SCRIPT_ID 64

/* Of all the isolates of one process. Set the first two fields, and zero the rest. */
struct v8_heap {
    struct v8_layout layout;
    struct memory *memory;
    struct map types;   /* one more than the instance type, by map; only of maps that never move */
    struct map scripts; /* v8_source.h keeps them */
    size_t script_bytes;
};

/* The instance type, or -1. */
int v8_type_of(struct v8_heap *heap, uint64_t object);
enum v8_kind v8_kind_of(struct v8_heap *heap, uint64_t object);

/* Unchecked, and 0 if unreadable. */
uint64_t v8_word(struct v8_heap *heap, uint64_t object, int offset);

/* False if the word is no small integer. */
static inline bool v8_small_integer(uint64_t word, int32_t *value)
{
    *value = (int32_t)(word >> 32);
    return (uint32_t)word == 0;
}

/* The object in a field, held strongly or weakly, if it is of that kind. */
uint64_t v8_field(struct v8_heap *heap, uint64_t object, int offset, enum v8_kind kind);

/* Of an array, a byte array or bytecode. */
uint32_t v8_length(struct v8_heap *heap, uint64_t array);

/* Both give 0 beyond the array's end. */
uint64_t v8_element_word(struct v8_heap *heap, uint64_t array, uint32_t index);
uint64_t v8_element(struct v8_heap *heap, uint64_t array, uint32_t index, enum v8_kind kind);

/* Replaces the contents of `bytes` by those of a byte array or of bytecode. */
bool v8_bytes_read(struct v8_heap *heap, uint64_t array, struct buffer *bytes);

enum v8_compiler {
    V8_NO_JAVASCRIPT, /* a regular expression, or a wrapper */
    V8_SPARKPLUG,
    V8_MAGLEV,
    V8_TURBOFAN,
};

struct v8_code {
    uint64_t object;
    uint64_t start; /* of its instructions */
    uint32_t size;
    uint32_t kind; /* V8's own number */
    enum v8_compiler compiler;
    uint64_t bytecode;   /* Sparkplug's */
    uint64_t deopt_data; /* the optimisers' */
    uint64_t shared;     /* the optimisers' */
    uint64_t positions;  /* source positions; for Sparkplug, the length of each bytecode's code */
};

/* The code whose instructions start there. The Code and its instructions must name each other. */
bool v8_code_at(struct v8_heap *heap, uint64_t start, struct v8_code *code);

enum v8_search {
    V8_SEARCH_FOUND,
    V8_SEARCH_MISSED,
    V8_SEARCH_NO_HEAP, /* the memory is there, and has no header at all */
};

/* The code that holds an address, by a search backwards for its header. */
enum v8_search v8_code_around(struct v8_heap *heap, uint64_t address, struct v8_code *code);

/* A SharedFunctionInfo's bytecode, whether or not it has baseline code too. */
uint64_t v8_shared_bytecode(struct v8_heap *heap, uint64_t shared);

void v8_heap_free(struct v8_heap *heap);
