#include <string.h>

#include "base/buffer.h"
#include "output/diff/diff.h"

enum shade {
    SHADE_MORE,
    SHADE_MORE_WITHIN,
    SHADE_SAME,
    SHADE_LESS_WITHIN,
    SHADE_LESS
};

static const struct flame_shade shades[] = {
    [SHADE_MORE] = {"more in itself", 0xc8381f},
    [SHADE_MORE_WITHIN] = {"more in its callees", 0xf9c3a3},
    [SHADE_SAME] = {"no clear change", 0xe9e9e9},
    [SHADE_LESS_WITHIN] = {"less in its callees", 0xa9d0f2},
    [SHADE_LESS] = {"less in itself", 0x2166ac},
};

/* A verdict is a function's, so it colours only those of its frames that went the same way. */
static enum shade shade_of(const struct change *change, struct flame_weight self,
                           struct flame_weight total)
{
    if (change->self.verdict == VERDICT_MORE && self.after > self.before)
        return SHADE_MORE;
    if (change->self.verdict == VERDICT_LESS && self.after < self.before)
        return SHADE_LESS;
    if (change->total.verdict == VERDICT_MORE && total.after > total.before)
        return SHADE_MORE_WITHIN;
    if (change->total.verdict == VERDICT_LESS && total.after < total.before)
        return SHADE_LESS_WITHIN;
    return SHADE_SAME;
}

static void weigh_steps(struct flame *flame, const struct changes *changes)
{
    const struct comparison *comparison = changes->comparison;
    for (size_t i = 0; i < comparison->runs.count; i++) {
        const struct compared_run *run = &comparison->runs.items[i];
        double share = changes->noise.scales[i] / (double)comparison->run_counts[run->side];
        vector_each (leaf, &run->leaves) {
            struct flame_weight *self = &flame->steps.items[leaf->node].self;
            *(run->side == SIDE_BEFORE ? &self->before : &self->after) +=
                share * (double)leaf->weight;
        }
    }
}

static void describe_steps(struct flame *flame, const struct changes *changes)
{
    const struct comparison *comparison = changes->comparison;
    AUTO_FREE size_t *change_of_row = allocate_zeroed(comparison->rows.count, sizeof(size_t));
    for (size_t i = 0; i < changes->rows.count; i++)
        change_of_row[changes->rows.items[i].row] = i;
    AUTO_FREE struct flame_weight *totals = allocate_zeroed(flame->steps.count, sizeof *totals);
    for (size_t i = flame->steps.count - 1; i > 0; i--) {
        const struct tree_node *node = &comparison->tree.nodes.items[i];
        const struct change *change = &changes->rows.items[change_of_row[node->row]];
        struct flame_step *step = &flame->steps.items[i];
        flame_weight_add(&totals[i], step->self);
        flame_weight_add(&totals[node->parent], totals[i]);
        step->parent = node->parent;
        step->name = interner_add_text(&flame->names, changes_row(changes, change)->name);
        step->shade = shade_of(change, step->self, totals[i]);
    }
}

void diff_write_svg(FILE *out, const struct changes *changes, const struct flame_options *options)
{
    const struct comparison *comparison = changes->comparison;
    CLEANUP(buffer_free) struct buffer subtitle = {0};
    buffer_add_text(&subtitle, "Widths are before and after together");
    if (changes->pace.fate == PACE_REMOVED && changes->pace.ratio != 1)
        buffer_add_format(&subtitle, " · %+.1f%% in everything is taken out",
                          100 * (changes->pace.ratio - 1));
    if (!noise_degrees(comparison))
        buffer_add_text(&subtitle, " · one run a side: only the sampling error is known");
    CLEANUP(flame_free) struct flame flame;
    flame_init(&flame);
    flame.title = "What changed";
    flame.subtitle = buffer_text(&subtitle);
    flame.unit = comparison->unit;
    flame.is_difference = true;
    memcpy(flame.shades, shades, sizeof shades);
    vector_resize(&flame.steps, comparison->tree.nodes.count);
    weigh_steps(&flame, changes);
    describe_steps(&flame, changes);
    flame_write_svg(out, &flame, options);
}
