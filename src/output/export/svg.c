#include "output/export/svg.h"

#include <string.h>

#include "base/buffer.h"
#include "base/text.h"
#include "output/drawing.h"
#include "output/section.h"

#define TITLE_LETTERS 70

/* The tiers whose colours the busiest modules borrow, after the one for all others. */
static const enum tier module_colours[] = {
    TIER_UNKNOWN, TIER_OPTIMISED, TIER_NATIVE, TIER_INTERPRETER, TIER_BASELINE,
    TIER_RUNTIME, TIER_JIT,       TIER_KERNEL, TIER_COMPILER,
};

static const uint32_t hot_colours[] = {0xf4845f, 0xf79d5c, 0xf9b25a, 0xfbc75d,
                                       0xf6d860, 0xf2925a, 0xf8a978};

struct painter {
    struct view *view;
    struct flame *flame;
    enum flame_palette palette;
    struct map shade_of_module;
    struct map name_of_row;
};

static void choose_module_shades(struct painter *painter)
{
    struct flame_shade *shades = painter->flame->shades;
    shades[0] = (struct flame_shade){"other", drawing_tier_colours[module_colours[0]]};
    vector_each (row, &painter->view->ranked) {
        const char *module = view_row(painter->view, *row)->module;
        size_t shade = painter->shade_of_module.count + 1;
        if (shade == COUNT_OF(module_colours))
            return;
        if (!*module || map_get(&painter->shade_of_module, (uintptr_t)module))
            continue;
        map_put(&painter->shade_of_module, (uintptr_t)module, shade);
        shades[shade] = (struct flame_shade){path_basename(module),
                                             drawing_tier_colours[module_colours[shade]]};
    }
}

static void choose_shades(struct painter *painter)
{
    struct flame_shade *shades = painter->flame->shades;
    if (painter->palette == PALETTE_MODULE) {
        choose_module_shades(painter);
    } else if (painter->palette == PALETTE_HOT) {
        for (size_t i = 0; i < COUNT_OF(hot_colours); i++)
            shades[i].colour = hot_colours[i];
    } else {
        for (enum tier tier = 0; tier < TIER_COUNT; tier++)
            shades[tier] = (struct flame_shade){tier ? tier_name(tier) : "tier unknown",
                                                drawing_tier_colours[tier]};
    }
}

/* The same in every picture. */
static uint8_t hot_shade(const char *name)
{
    uint32_t hash = 0;
    for (; *name; name++)
        hash = hash * 31 + (unsigned char)*name;
    return hash % COUNT_OF(hot_colours);
}

static void add_step(struct painter *painter, uint32_t parent, uint32_t row_index, enum tier tier)
{
    const struct row *row = view_row(painter->view, row_index);
    struct flame_step step = {parent, map_get(&painter->name_of_row, row_index), .shade = tier};
    if (!step.name) {
        step.name = interner_add_text(&painter->flame->names, row->name);
        map_put(&painter->name_of_row, row_index, step.name);
    }
    if (painter->palette == PALETTE_MODULE)
        step.shade = map_get(&painter->shade_of_module, (uintptr_t)row->module);
    if (painter->palette == PALETTE_HOT)
        step.shade = hot_shade(row->name);
    vector_push(&painter->flame->steps, step);
}

/* A node of the view has lost its frames' tiers, so these come from the stacks themselves. */
static void add_stacks(struct painter *painter)
{
    const struct selection *selection = painter->view->selection;
    const struct profile *profile = selection->profile;
    struct flame *flame = painter->flame;
    for (uint32_t i = 1; i < profile->stacks.count; i++) {
        const struct profile_stack *stack = &profile->stacks.items[i];
        add_step(painter, stack->parent, rows_of_frame(&painter->view->rows, stack->frame),
                 selection->traits[i].tier);
        vector_last(&flame->steps).inlined = profile_stack_frame(profile, i)->inline_depth > 0;
    }
    vector_each (group, &selection->groups) {
        struct flame_step *step = &flame->steps.items[group->stack];
        /* A thread's role may give the sample a tier that no frame has. */
        if (painter->palette == PALETTE_TIER && step->shade != group->tier) {
            struct flame_step twin = {step->parent, step->name, group->tier, step->inlined, {0, 0}};
            vector_push(&flame->steps, twin);
            step = &vector_last(&flame->steps);
        }
        step->self.after += (double)group->weight;
    }
}

static void add_nodes(struct painter *painter)
{
    const struct view *view = painter->view;
    for (uint32_t i = 1; i < view->tree.nodes.count; i++) {
        const struct tree_node *node = &view->tree.nodes.items[i];
        add_step(painter, node->parent, node->row, view_row(view, node->row)->tier);
        vector_last(&painter->flame->steps).self.after = (double)node->self;
    }
}

static bool has_tiers(const struct profile *profile)
{
    vector_each (frame, &profile->frames) {
        if (frame->tier)
            return true;
    }
    return false;
}

static char *describe_run(const struct profile *profile)
{
    const char *command = profile->runs.count ? profile->runs.items->command : "";
    AUTO_FREE char *safe = text_printable(*command ? command : "Flame graph");
    return fit_text(safe, TITLE_LETTERS, FIT_START);
}

static char *describe_samples(const struct selection *selection)
{
    const struct selection_totals *totals = &selection->totals;
    const struct profile_event *event = selection_event(selection);
    CLEANUP(buffer_free) struct buffer text = {0};
    buffer_add_format(&text, "%s sample%s", units_count(totals->samples).text,
                      plural(totals->samples));
    if (*event->name && strcmp(event->name, "samples") != 0)
        buffer_add_format(&text, " of %s", event->name);
    if (totals->samples < totals->of_event)
        buffer_add_format(&text, ", chosen from %s", units_count(totals->of_event).text);
    if (selection->profile->duration)
        buffer_add_format(&text, " · a run of %s", units_time(selection->profile->duration).text);
    return text_copy(buffer_text(&text));
}

static void write_svg(FILE *out, struct view *view, const struct export_options *options)
{
    const struct selection *selection = view->selection;
    AUTO_FREE char *title = describe_run(selection->profile);
    AUTO_FREE char *subtitle = describe_samples(selection);
    CLEANUP(flame_free) struct flame flame;
    flame_init(&flame);
    flame.title = title;
    flame.subtitle = subtitle;
    flame.unit = selection->weighs_by_period ? selection_event(selection)->unit : "samples";
    struct painter painter = {.view = view, .flame = &flame, .palette = options->flame.palette};
    if (painter.palette == PALETTE_TIER && !has_tiers(selection->profile))
        painter.palette = PALETTE_HOT;
    choose_shades(&painter);
    if (rows_are_coarse(&view->rows) || rows_ignore_stacks(&view->rows))
        add_nodes(&painter);
    else
        add_stacks(&painter);
    flame_write_svg(out, &flame, &options->flame);
    map_free(&painter.shade_of_module);
    map_free(&painter.name_of_row);
}

const struct exporter svg_exporter = {
    .name = "svg", .is_flame_graph = true, .check = exporter_check_samples, .write = write_svg};
