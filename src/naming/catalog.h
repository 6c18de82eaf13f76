/*
 * Gives modules, functions and problems their ids, and writes each before its first use.
 * Two threads write to one recording, each with a catalog of its own: one counts in odd ids and the
 * other in even ones, so they share nothing. A reader merges what both have described.
 */
#pragma once

#include "base/buffer.h"
#include "base/interner.h"
#include "jit/code.h"
#include "trace/batch.h"
#include "unwind/problem.h"

enum catalog_parity {
    CATALOG_EVEN,
    CATALOG_ODD,
};

struct catalog {
    struct batch *batch; /* where all records go; the owner may exchange it */
    /* If set, gets the records in place of the batch. Their texts may be NULL. */
    void (*divert)(void *context, const struct record *record);
    void *divert_context;
    enum catalog_parity parity;
    struct interner modules;
    struct interner functions;
    struct interner notes;
    struct interner problems;  /* all other kinds, of this segment */
    uint32_t earlier_problems; /* of the segments before, whose ids are not used again */
    uint32_t code_count;
    struct buffer key;
};

void catalog_init(struct catalog *catalog, enum catalog_parity parity);

static inline void catalog_add(struct catalog *catalog, const struct record *record)
{
    if (catalog->divert)
        catalog->divert(catalog->divert_context, record);
    else
        batch_add(catalog->batch, record);
}

/* Returns the batch so far, and starts another. */
struct batch *catalog_take_batch(struct catalog *catalog);

uint32_t catalog_module(struct catalog *catalog, const char *path, struct byte_span build_id);

/* `module` is an id, or 0 for the one that the function names. */
uint32_t catalog_function(struct catalog *catalog, const struct source_function *function,
                          uint32_t module);

/* The strings are copied. The id of a note lasts; any other holds for this segment. */
uint32_t catalog_problem(struct catalog *catalog, const struct problem *problem);

/* The notes, in order of arrival. False past the last. */
bool catalog_problem_at(const struct catalog *catalog, size_t index, struct problem *problem);

/* Gives the record its id, and writes it. */
uint32_t catalog_code(struct catalog *catalog, struct code_record code);

/* A location with one scope, for an address that has no name. `name` starts with "[unknown". */
void catalog_unknown_location(struct catalog *catalog, struct location_record location,
                              const char *name, uint32_t module);

/* Forgets all that a SEGMENT record forgets, and states the notes again. */
void catalog_begin_segment(struct catalog *catalog);

void catalog_free(struct catalog *catalog);
