/* The JVM's methods by their address, each read once and looked at again after a collection. */
#pragma once

#include "runtime/hotspot/jvm.h"

struct method {
    const struct source_function *function; /* lives as long as the JVM's state */
    struct code *bytecode;                  /* its offsets are bytecode indexes, with their lines */
    uint64_t first_seen;

    uint64_t fingerprint; /* of all that its name and lines come from */
    uint64_t alive_at;    /* a time at which it was in use, and after which it was read */
    uint64_t read_round;
};

struct methods *methods_new(void);

/*
 * The method at `address`, which was in use at `time`; NULL if none is there. The result lasts
 * until the next call for that address.
 */
const struct method *methods_find(struct jvm *jvm, uint64_t address, uint64_t time);

/* For an entry that proved wrong: the next look-up reads it again. */
void methods_doubt(struct jvm *jvm, uint64_t address);

/* The line of a bytecode index, or 0. */
uint32_t method_line(const struct method *method, uint32_t index);

/* Drops the bytecode of methods that were replaced in the round before. */
void methods_begin_round(struct methods *methods);

void methods_free(struct methods *methods);
