#include "cli/diff_input.h"

#include <string.h>

#include "cli/reading.h"
#include "import/folded.h"
#include "query/transforms.h"

struct loaded {
    const char *file;
    enum side side;
    struct profile profile;
};

/* All at once, since a pattern need match in only one of them. */
struct shelf {
    struct loaded *items;
    size_t count;
};

void diff_input_free(struct diff_input *input)
{
    for (enum side side = 0; side < SIDE_COUNT; side++)
        vector_free(&input->files[side]);
}

static void shelf_free(struct shelf *shelf)
{
    for (size_t i = 0; i < shelf->count; i++)
        profile_free(&shelf->items[i].profile);
    free(shelf->items);
}

static struct error *load(const struct diff_input *input, const struct query *query,
                          struct shelf *shelf)
{
    size_t count = input->files[SIDE_BEFORE].count + input->files[SIDE_AFTER].count;
    AUTO_FREE const struct profile **profiles = allocate_zeroed(count, sizeof *profiles);
    shelf->items = allocate_zeroed(count, sizeof *shelf->items);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        vector_each (file, &input->files[side]) {
            struct loaded *loaded = &shelf->items[shelf->count];
            *loaded = (struct loaded){.file = *file, .side = side};
            profiles[shelf->count++] = &loaded->profile;
            TRY(reading_load_one(*file, query, &loaded->profile));
        }
    }
    return transforms_check(profiles, count, query);
}

static bool has_two_columns(const struct profile *profile)
{
    const struct profile_event *events = profile->events.items;
    return profile->events.count == 1 + SIDE_COUNT && strcmp(events[1].name, FOLDED_BEFORE) == 0 &&
           strcmp(events[2].name, FOLDED_AFTER) == 0;
}

static struct error *add_run(struct comparison *comparison, enum side side,
                             const struct profile *profile, const struct query *query)
{
    CLEANUP(selection_free) struct selection selection;
    TRY(selection_make(profile, query, &selection));
    CLEANUP(view_free) struct view view;
    view_make(&selection, &view);
    return comparison_add(comparison, side, &view);
}

static struct error *add_columns(struct comparison *comparison, const struct profile *profile,
                                 struct query query)
{
    if (!has_two_columns(profile) || query.event)
        return error_with_fix(error_new("there is nothing to compare it with"),
                              "Give BEFORE and AFTER. One file will do only if it is folded stacks "
                              "with two counts a line, and without --event.");
    query.event = FOLDED_BEFORE;
    TRY(add_run(comparison, SIDE_BEFORE, profile, &query));
    query.event = FOLDED_AFTER;
    return add_run(comparison, SIDE_AFTER, profile, &query);
}

static struct error *add_file(struct comparison *comparison, struct loaded *loaded, bool is_alone,
                              const struct query *query)
{
    TRY(transforms_reshape(&loaded->profile, query));
    if (is_alone)
        return add_columns(comparison, &loaded->profile, *query);
    if (has_two_columns(&loaded->profile) && !query->event)
        return error_with_fix(error_new("it has two columns, and so is a difference already"),
                              "Give it alone, or choose a column with --event.");
    return add_run(comparison, loaded->side, &loaded->profile, query);
}

struct error *diff_input_read(const struct diff_input *input, const struct query *query,
                              struct comparison *comparison)
{
    CLEANUP(shelf_free) struct shelf shelf = {0};
    TRY(load(input, query, &shelf));
    for (size_t i = 0; i < shelf.count; i++)
        TRY(error_with_context(add_file(comparison, &shelf.items[i], shelf.count == 1, query),
                               "'%s'", shelf.items[i].file));
    comparison_finish(comparison);
    return NULL;
}
