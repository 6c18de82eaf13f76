/*
 * Gives a function the same number in every run. Files and modules are matched first, by the ends
 * of their paths or else by what they hold; then the functions in them, by name and by order.
 */
#pragma once

#include "base/interner.h"
#include "query/diff/pairing.h"

/* A function as one run has it. Texts are numbers of the catalogue's. It has no padding. */
struct identity {
    struct position position;
    uint32_t name; /* see stable_name.h */
    uint32_t stem;
    uint32_t signature;
    uint32_t module;
    uint32_t file;
    uint32_t is_generated;
};

struct sighting {
    struct identity identity;
    double samples;
    uint64_t build;    /* of its module; 0 if unknown */
    uint32_t function; /* its number in the catalogue */
};

/* Item 0 is blank. */
struct sightings {
    VECTOR(struct sighting) all;
};

/* All zero is empty. */
struct catalogue {
    struct interner texts;
    struct sightings functions; /* the latest of each */
    struct map place_of_path;   /* a place is the first path that it was seen under */
    struct map rebuilt;         /* stems of code without symbols whose starts have moved */
};

/* 0 for the empty text. */
uint32_t catalogue_text(struct catalogue *catalogue, const char *text);

/* Sets each one's `function`. No two have the same identity. */
void catalogue_match(struct catalogue *catalogue, struct sightings *fresh);

void catalogue_free(struct catalogue *catalogue);

static inline void sightings_free(struct sightings *sightings)
{
    vector_free(&sightings->all);
}
