/* Tables that say which inlined function the instructions of optimised code belong to. */
#pragma once

#include "jit/code.h"

/* An exit is one instruction: a call through the register of the roots. */
#define INLINING_EXIT_SIZE 4
#define INLINING_EXIT_START "\x41\xff\x55"

/* From `offset` up to the next site's. All zero is the code's own function, on no known line. */
struct inlining_site {
    uint32_t offset;
    uint32_t inlined; /* the innermost, from 1; or 0 for the code's own function */
    uint32_t line;    /* 0 if unknown */
};

struct inlining_sites {
    VECTOR(struct inlining_site) list; /* by offset */
};

/* What V8 says. Every `inlined` is in `inlines`, and only `exits` reach `exits_start`. */
struct inlining_facts {
    VECTOR(struct code_inline) inlines;
    uint32_t exits_start; /* only the calls to the deoptimiser follow */

    struct inlining_sites positions; /* the code's table of them */
    struct inlining_sites exits;     /* each has the place of its check, or of its call */
    uint32_t check_exit_count;       /* those of checks come first */
    struct inlining_sites calls;     /* by their last bytes; only if there are no positions */
};

/* Replaces all that start at or after `offset`. A site like the one before it is left out. */
void inlining_sites_add(struct inlining_sites *sites, uint32_t offset, struct inlining_site site);

/* The last that starts at or before `offset`, or NULL. */
const struct inlining_site *inlining_sites_at(const struct inlining_sites *sites, uint32_t offset);

void inlining_sites_sort(struct inlining_sites *sites);

/* What is true of an instruction that belongs to one of the two. */
struct inlining_site inlining_site_shared(const struct inlining_facts *facts,
                                          struct inlining_site a, struct inlining_site b);

void inlining_sites_free(struct inlining_sites *sites);
void inlining_facts_free(struct inlining_facts *facts);
