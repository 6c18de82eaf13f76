/*
 * What a recording holds of its code beyond names: bytes, line tables, the names of what is called,
 * and source files. Most commands need none of it, so it is loaded only if `details.wanted` is set
 * before the first file (`query.with_details` does that). Look things up after `profile_finish`.
 */
#pragma once

#include <stdbool.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"
#include "trace/record.h"

/* Bytes of a piece of code. Unless `offset` is 0, they may start in the middle of an instruction.
 */
struct code_excerpt {
    uint32_t offset;
    uint32_t size;
    const uint8_t *bytes;
};

struct line_scope {
    uint32_t function; /* of the profile; never 0 */
    uint32_t line;     /* 0 if unknown */
    const char *file;  /* that the line is in; "" if unknown */
};

/* Offsets that have the same scopes: the physical function, then each inlined in the one before. */
struct line_span {
    uint32_t start;
    uint32_t end;
    const struct line_scope *scopes;
    size_t scope_count; /* not 0 */
};

/* What the instruction at `offset` calls, or jumps to outside its code. */
struct code_target {
    uint32_t offset;
    const char *name;
};

/* Each list is in order of offset, without overlaps, and within the code's size. */
struct code_detail {
    uint32_t machine;                     /* ELF's e_machine; 0 if there are no bytes */
    VECTOR(struct code_excerpt) excerpts; /* none touches the next: whole code has just one */
    VECTOR(struct line_span) spans;       /* of hot code, all; else often one byte at each sample */
    VECTOR(struct code_target) targets;
    VECTOR(uint32_t) starts; /* of some instructions; they may repeat */
};

struct code_details {
    bool wanted;
    struct map by_code; /* from the profile's code to a struct code_detail */
    struct map sources; /* from a path of the profile to a struct source_record */
    struct arena arena;
};

struct profile;

/* Never NULL: its lists are empty if nothing is known. `code` is an index of the profile. */
const struct code_detail *code_details_find(const struct profile *profile, uint32_t code);

/* All `size` bytes of the code, or NULL. */
const uint8_t *code_details_whole(const struct profile *profile, uint32_t code);

/* Each gives NULL if nothing is known there. */
const struct line_span *code_detail_span(const struct code_detail *detail, uint32_t offset);
const char *code_detail_target(const struct code_detail *detail, uint32_t offset);

/* What the recording says of a source file, or NULL. `path` is a text of the profile. */
const struct source_record *code_details_source(const struct profile *profile, const char *path);

/* For the loader: the detail to add to, in any order; and the end of all adding. */
struct code_detail *code_details_make(struct code_details *details, uint32_t code);
void code_details_finish(struct code_details *details);

void code_details_free(struct code_details *details);
