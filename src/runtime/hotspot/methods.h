/* The JVM's methods by their address, each read once in an era. See `struct turnover`. */
#pragma once

#include "runtime/hotspot/jvm.h"

/* Each takes about half a kilobyte. */
#define METHOD_LIMIT 131072

struct method {
    const struct source_function *function; /* lives until all methods are forgotten */
    struct code *bytecode;                  /* its offsets are bytecode indexes, with their lines */
    uint64_t first_seen;

    uint64_t fingerprint; /* of all that its name and lines come from */
    uint64_t era;         /* in which it was last read */
};

struct methods *methods_new(void);

/*
 * The method that is at `address` now; NULL if none is. The result lasts until the next call for
 * that address. Whether it was there at a sample, `turnover_doubts_method` tells.
 */
const struct method *methods_find(struct jvm *jvm, uint64_t address);

/* For an entry that proved wrong: the next look-up reads it again. */
void methods_doubt(struct jvm *jvm, uint64_t address);

/* The line of a bytecode index, or 0. */
uint32_t method_line(const struct method *method, uint32_t index);

/* The one copy of an equal function, so that functions can be compared by address. */
const struct source_function *methods_keep_function(struct methods *methods,
                                                    const struct source_function *function);

/*
 * Drops the bytecode of methods that were replaced in the round before. We are not told of unloaded
 * classes, so after METHOD_LIMIT new methods it forgets all methods and functions, and returns
 * true.
 */
bool methods_begin_round(struct methods *methods);

void methods_free(struct methods *methods);
