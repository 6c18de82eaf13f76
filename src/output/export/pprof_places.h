/* The texts, mappings, functions and locations of a profile.proto, each written when first used. */
#pragma once

#include "base/buffer.h"
#include "query/view.h"

/* Fill in the first two; the rest starts as zero. */
struct pprof_places {
    const struct view *view;
    struct buffer *message;
    struct interner texts;
    struct map mappings;  /* by the address of the module's name */
    struct map functions; /* those that are written */
    struct map locations; /* those that are written */
    struct map nests;     /* numbers for frames with those inlined in them: by nest and frame */
    struct map of_stack;  /* a location, and the stack of its caller */
    VECTOR(uint32_t) frames;
    struct buffer item;
    struct buffer line;
};

uint64_t pprof_places_text(struct pprof_places *places, const char *text);

/* pprof takes the first mapping for the program, so this comes before any stack. */
void pprof_places_name_program(struct pprof_places *places, const char *name);

/* Adds the ids of a group's locations as varints, from the innermost outwards. */
void pprof_places_add_stack(struct pprof_places *places, size_t group, struct buffer *ids);

/* Writes the texts, which come last. */
void pprof_places_finish(struct pprof_places *places);
