/*
 * A flame graph, of one profile or of a difference. Its maker lists the steps of the stacks, in any
 * detail; the layout merges those that have one name, and looks no further than can be seen.
 */
#pragma once

#include <stdio.h>

#include "base/interner.h"

#define FLAME_SHADE_LIMIT 12
#define FLAME_DEPTH_LIMIT 1000
#define FLAME_USUAL_WIDTH 1200
#define FLAME_USUAL_MIN_WIDTH 0.1

enum flame_palette {
    PALETTE_TIER,
    PALETTE_MODULE,
    PALETTE_HOT,
};

struct flame_options {
    bool is_given; /* any of the others */
    bool inverted;
    const char *title; /* or NULL */
    unsigned width;    /* 0 to follow the window */
    bool has_min_width;
    double min_width;
    enum flame_palette palette;
};

struct flame_shade {
    const char *meaning; /* NULL if it is only for looks */
    uint32_t colour;     /* 0xRRGGBB */
};

/* A frame's width is the sum of both. Only a difference has a `before`. */
struct flame_weight {
    double before;
    double after;
};

struct flame_step {
    uint32_t parent; /* an earlier step */
    uint32_t name;
    uint8_t shade;
    bool inlined;
    struct flame_weight self;
};

struct flame {
    VECTOR(struct flame_step) steps; /* step 0 is the root */
    struct interner names;
    struct flame_shade shades[FLAME_SHADE_LIMIT];
    const char *title; /* unless the options have one */
    const char *subtitle;
    const char *unit;
    bool is_difference;
};

/* What is drawn. */
struct flame_frame {
    uint32_t name; /* 0 for the root */
    uint32_t depth;
    double start;
    struct flame_weight weight;
    double inlined;
    double shades[FLAME_SHADE_LIMIT];
};

struct flame_layout {
    VECTOR(struct flame_frame) frames; /* each before those that stand on it; the root first */
    uint32_t depth;
    double thinned_at; /* the widest frame that thinning took, or 0 */
    bool is_cut;       /* at FLAME_DEPTH_LIMIT */
};

static inline double flame_size(struct flame_weight weight)
{
    return weight.before + weight.after;
}

static inline void flame_weight_add(struct flame_weight *sum, struct flame_weight weight)
{
    sum->before += weight.before;
    sum->after += weight.after;
}

void flame_init(struct flame *flame);
void flame_free(struct flame *flame);

/* Leaves out the frames that have less than `least_share` of the whole. */
void flame_lay_out(const struct flame *flame, bool inverted, double least_share,
                   struct flame_layout *layout);

/* Drops the narrowest frames until at most so many are left. */
void flame_layout_thin_out(struct flame_layout *layout, size_t most);
void flame_layout_free(struct flame_layout *layout);

/* A picture that is complete without its script. */
void flame_write_svg(FILE *out, const struct flame *flame, const struct flame_options *options);
