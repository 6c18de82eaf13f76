#include "query/tiers/split.h"

#include <string.h>

#include "base/buffer.h"

const char *const unit_kind_names[] = {"script", "class", "module"};

/* By stack: its innermost managed function, or 0. */
static uint32_t *find_owners(const struct profile *profile)
{
    uint32_t *owners = allocate_zeroed(profile->stacks.count, sizeof *owners);
    for (uint32_t stack = 1; stack < profile->stacks.count; stack++) {
        uint32_t function = profile_stack_frame(profile, stack)->function;
        owners[stack] = profile->functions.items[function].flags & FUNCTION_MANAGED
                            ? function
                            : owners[profile->stacks.items[stack].parent];
    }
    return owners;
}

/* Only a typed language gives signatures, and only there does a dot set off a class for sure. */
static size_t class_length(const struct profile_function *function)
{
    const char *dot = strrchr(function->name, '.');
    return dot && *function->signature && !strchr(function->name, ':') ? dot - function->name : 0;
}

static enum unit_kind name_unit(const struct profile_function *function, struct buffer *name)
{
    bool is_managed = function->flags & FUNCTION_MANAGED;
    bool is_in_assembly = *function->module && !*function->file;
    if (is_managed && class_length(function) && !is_in_assembly) {
        buffer_add(name, function->name, class_length(function));
        return UNIT_CLASS;
    }
    if (is_managed && *function->file && !(*function->signature && *function->module)) {
        buffer_add_text(name, function->file);
        return UNIT_SCRIPT;
    }
    buffer_add_text(name, *function->module ? function->module : "[no module]");
    return UNIT_MODULE;
}

static void add_row(struct tier_row *sum, const struct tier_row *part)
{
    sum->self += part->self;
    for (enum tier tier = 0; tier < TIER_COUNT; tier++)
        sum->tiers[tier] += part->tiers[tier];
}

static void add_to_unit(struct tier_split *split, const struct tier_row *row)
{
    CLEANUP(buffer_free) struct buffer name = {0};
    enum unit_kind kind = name_unit(row->function, &name);
    bool added;
    uint32_t number = interner_add(&split->names, name.bytes, name.size, &added);
    if (added)
        vector_push(&split->units.all,
                    (struct tier_row){.name = interner_text(&split->names, number), .kind = kind});
    add_row(&split->units.all.items[number - 1], row);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct tier_row *a = left;
    const struct tier_row *b = right;
    return a->self != b->self ? COMPARE(b->self, a->self) : strcmp(a->name, b->name);
}

void tier_split_make(const struct selection *selection, uint32_t tiers, struct tier_split *split)
{
    *split = (struct tier_split){0};
    const struct profile *profile = selection->profile;
    AUTO_FREE uint32_t *owners = find_owners(profile);
    AUTO_FREE uint32_t *places = allocate_zeroed(profile->functions.count, sizeof *places);
    vector_each (group, &selection->groups) {
        if (!(tiers & TIER_BIT(group->tier)) || !group->weight)
            continue;
        uint32_t owner = owners[group->stack];
        if (!owner)
            owner = profile_stack_frame(profile, group->stack)->function;
        if (!places[owner]) {
            const struct profile_function *function = &profile->functions.items[owner];
            vector_push(&split->functions.all,
                        (struct tier_row){.name = function->shown_name, .function = function});
            places[owner] = split->functions.all.count;
        }
        struct tier_row *row = &split->functions.all.items[places[owner] - 1];
        row->self += group->weight;
        row->tiers[group->tier] += group->weight;
    }
    vector_each (row, &split->functions.all) {
        add_to_unit(split, row);
        add_row(&split->total, row);
    }
    vector_sort(&split->functions.all, heaviest_first);
    vector_sort(&split->units.all, heaviest_first);
}

void tier_split_free(struct tier_split *split)
{
    vector_free(&split->units.all);
    vector_free(&split->functions.all);
    interner_free(&split->names);
}
