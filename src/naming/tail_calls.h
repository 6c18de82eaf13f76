/*
 * Writes the frames that tail calls hid between neighbouring native frames. Each pair of a call and
 * its callee is looked at once in a segment, and only if the caller has DWARF. All zero is empty.
 */
#pragma once

#include "binary/names.h"
#include "naming/catalog.h"

struct runtime;

/* Two locations, one directly above the other in some stack. */
struct neighbours {
    uint32_t caller;
    uint32_t callee;
};

/* What a native location stands for. */
struct native_place {
    struct names *names;
    const struct runtime *runtime; /* or NULL */
    uint64_t address;
    uint64_t code_start;
    uint32_t code;
    uint32_t module;
};

struct tail_calls {
    VECTOR(struct native_place) places;
    VECTOR(uint32_t) of_location; /* to `places`, from 1 */
    struct map seen;              /* by a caller's location and a callee's code */
};

void tail_calls_add_place(struct tail_calls *calls, uint32_t location, struct native_place place);

/* Locations that were not added, such as those of JIT code, are passed over. */
void tail_calls_restore(struct tail_calls *calls, struct catalog *catalog, struct neighbours pair);

/* Leaves it empty and usable. */
void tail_calls_free(struct tail_calls *calls);
