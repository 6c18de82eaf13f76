#include "output/export/flame.h"

#include <string.h>

#include "base/alloc.h"

struct branch {
    uint32_t first_child;
    uint32_t next_sibling;
    struct flame_weight total;
};

/* Weight that passes through a step, on its way from the frame below. */
struct strand {
    const char *name;
    uint32_t step;
    struct flame_weight weight;
};

struct strands {
    VECTOR(struct strand) all;
};

struct mason {
    const struct flame *flame;
    struct branch *branches; /* beside the steps */
    bool inverted;
    double least;
    struct flame_layout *layout;
};

void flame_init(struct flame *flame)
{
    *flame = (struct flame){.title = "", .subtitle = "", .unit = ""};
    vector_resize(&flame->steps, 1);
}

void flame_free(struct flame *flame)
{
    vector_free(&flame->steps);
    interner_free(&flame->names);
}

void flame_layout_free(struct flame_layout *layout)
{
    vector_free(&layout->frames);
}

static void strands_free(struct strands *strands)
{
    vector_free(&strands->all);
}

static void link_branches(const struct flame *flame, struct branch *branches)
{
    for (uint32_t i = flame->steps.count - 1; i > 0; i--) {
        struct branch *parent = &branches[flame->steps.items[i].parent];
        flame_weight_add(&branches[i].total, flame->steps.items[i].self);
        flame_weight_add(&parent->total, branches[i].total);
        branches[i].next_sibling = parent->first_child;
        parent->first_child = i;
    }
}

static void add_strand(const struct mason *mason, uint32_t step, struct flame_weight weight,
                       struct strands *strands)
{
    const struct flame *flame = mason->flame;
    const char *name = interner_text(&flame->names, flame->steps.items[step].name);
    if (step && flame_size(weight) > 0)
        vector_push(&strands->all, (struct strand){name, step, weight});
}

static void add_callees(const struct mason *mason, uint32_t step, struct strands *strands)
{
    const struct branch *branches = mason->branches;
    for (uint32_t child = branches[step].first_child; child; child = branches[child].next_sibling)
        add_strand(mason, child, branches[child].total, strands);
}

static int by_name(const void *left, const void *right)
{
    const char *a = ((const struct strand *)left)->name;
    const char *b = ((const struct strand *)right)->name;
    return a == b ? 0 : strcmp(a, b);
}

static void merge_strand(const struct mason *mason, const struct strand *strand,
                         struct flame_frame *frame, struct strands *next)
{
    const struct flame_step *step = &mason->flame->steps.items[strand->step];
    frame->name = step->name;
    flame_weight_add(&frame->weight, strand->weight);
    frame->shades[step->shade] += flame_size(strand->weight);
    frame->inlined += step->inlined ? flame_size(strand->weight) : 0;
    if (mason->inverted)
        add_strand(mason, step->parent, strand->weight, next);
    else
        add_callees(mason, strand->step, next);
}

static void lay_row(const struct mason *mason, struct strands *strands, uint32_t depth,
                    double start)
{
    struct flame_layout *layout = mason->layout;
    vector_sort(&strands->all, by_name);
    for (size_t i = 0; i < strands->all.count;) {
        CLEANUP(strands_free) struct strands next = {0};
        struct flame_frame frame = {.depth = depth, .start = start};
        const char *name = strands->all.items[i].name;
        for (; i < strands->all.count && strands->all.items[i].name == name; i++)
            merge_strand(mason, &strands->all.items[i], &frame, &next);
        start += flame_size(frame.weight);
        if (i == strands->all.count)
            strands_free(strands); /* or a tall tower would keep every row's */
        if (flame_size(frame.weight) < mason->least)
            continue;
        layout->is_cut |= depth > FLAME_DEPTH_LIMIT;
        if (depth > FLAME_DEPTH_LIMIT)
            return;
        layout->depth = MAX(layout->depth, depth);
        vector_push(&layout->frames, frame);
        lay_row(mason, &next, depth + 1, frame.start);
    }
}

void flame_lay_out(const struct flame *flame, bool inverted, double least_share,
                   struct flame_layout *layout)
{
    AUTO_FREE struct branch *branches = allocate_zeroed(flame->steps.count, sizeof *branches);
    link_branches(flame, branches);
    struct mason mason = {flame, branches, inverted, least_share * flame_size(branches->total),
                          layout};
    *layout = (struct flame_layout){0};
    vector_push(&layout->frames, (struct flame_frame){.weight = branches->total});
    CLEANUP(strands_free) struct strands first = {0};
    if (inverted) {
        for (uint32_t step = 1; step < flame->steps.count; step++)
            add_strand(&mason, step, flame->steps.items[step].self, &first);
    } else {
        add_callees(&mason, 0, &first);
    }
    lay_row(&mason, &first, 1, 0);
}

static int widest_first(const void *left, const void *right)
{
    return COMPARE(*(const double *)right, *(const double *)left);
}

void flame_layout_thin_out(struct flame_layout *layout, size_t most)
{
    if (layout->frames.count <= most)
        return;
    AUTO_FREE double *sizes = allocate_zeroed(layout->frames.count, sizeof *sizes);
    for (size_t i = 0; i < layout->frames.count; i++)
        sizes[i] = flame_size(layout->frames.items[i].weight);
    qsort(sizes, layout->frames.count, sizeof *sizes, widest_first);
    layout->thinned_at = sizes[most];
    size_t kept = 0;
    layout->depth = 0;
    vector_each (frame, &layout->frames) {
        if (flame_size(frame->weight) <= layout->thinned_at)
            continue;
        layout->depth = MAX(layout->depth, frame->depth);
        layout->frames.items[kept++] = *frame;
    }
    layout->frames.count = kept;
    layout->is_cut &= layout->depth == FLAME_DEPTH_LIMIT;
}
