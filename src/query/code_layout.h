/*
 * Which function's JIT code lies at each address of one process, with time left out: what is put
 * later takes the addresses that it covers from what was put before. All zero is empty.
 */
#pragma once

#include "base/range_map.h"
#include "query/selection.h"

/* Functions of a profile. */
struct code_owner {
    uint32_t host;
    uint32_t inlined; /* the innermost function there, or 0 if that is the host */
};

/* A piece of the profile's code, and where it starts: a range may be only a part of it. */
struct code_place {
    uint64_t address;
    uint64_t code;
};

struct code_layout {
    struct range_map ranges; /* of owners, or else of places; equal ones have equal addresses */
    struct interner owners;
};

void code_layout_put(struct code_layout *layout, uint64_t start, uint64_t end,
                     struct code_owner owner);

/*
 * Puts the chosen process's machine code that lived at some chosen time, in the order in which it
 * came. With `unfold`, also the inlined spans that the profile knows. Fails unless exactly one of
 * the chosen processes has JIT code.
 */
struct error *code_layout_fill(struct code_layout *layout, const struct selection *selection,
                               bool unfold);

/* The same in two steps, with places for owners. */
struct error *code_layout_check(const struct selection *selection);
void code_layout_fill_places(struct code_layout *layout, const struct selection *selection);

const char *code_place_name(const struct profile *profile, const struct code_place *place);

void code_layout_free(struct code_layout *layout);
