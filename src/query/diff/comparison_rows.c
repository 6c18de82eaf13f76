#include "query/diff/comparison_rows.h"

#include <string.h>

#include "base/text.h"
#include "query/diff/stable_name.h"

/* No padding: it is interned. */
struct row_key {
    uint32_t function;
    uint32_t file; /* of a line outside the function's own */
    int64_t detail;
};

/* What is needed to match the rows of one view. */
struct survey {
    struct comparison *comparison;
    const struct view *view;
    uint32_t *frame_of_row; /* 0 where rows are no functions or parts of them */
    struct interner identities;
    struct sightings sightings;
};

const char *comparison_text(struct comparison *comparison, const char *text)
{
    struct catalogue *catalogue = &comparison->catalogue;
    return interner_text(&catalogue->texts, catalogue_text(catalogue, text));
}

static uint32_t add_stable(struct catalogue *catalogue, const char *text)
{
    AUTO_FREE char *stable = stable_text(text);
    return catalogue_text(catalogue, stable);
}

static struct identity identify_function(struct catalogue *catalogue,
                                         const struct profile_function *function)
{
    struct identity identity = {.position = {function->line, function->column, 0},
                                .is_generated = (function->flags & FUNCTION_GENERATED) != 0};
    AUTO_FREE char *name = stable_text(function->name);
    const char *file = function->file;
    if (!*file)
        name_cut_position(name, &file, &identity.position.line, &identity.position.column);
    AUTO_FREE char *stem = stable_stem(name, &identity.position.number);
    identity.name = catalogue_text(catalogue, name);
    identity.stem = catalogue_text(catalogue, stem);
    identity.signature = add_stable(catalogue, function->signature);
    identity.module = add_stable(catalogue, function->module);
    identity.file = add_stable(catalogue, file);
    return identity;
}

static const struct profile_frame *frame_of(const struct survey *survey, uint32_t row)
{
    return &survey->view->selection->profile->frames.items[survey->frame_of_row[row]];
}

static const struct profile_function *function_of(const struct survey *survey, uint32_t row)
{
    return &survey->view->selection->profile->functions.items[frame_of(survey, row)->function];
}

static struct identity identify(const struct survey *survey, uint32_t row)
{
    struct catalogue *catalogue = &survey->comparison->catalogue;
    if (survey->frame_of_row[row])
        return identify_function(catalogue, function_of(survey, row));
    const char *name = view_row(survey->view, row)->name;
    bool is_path = survey->view->rows.by == BY_FILE || survey->view->rows.by == BY_MODULE;
    uint32_t text =
        is_path ? add_stable(catalogue, path_basename(name)) : catalogue_text(catalogue, name);
    return (struct identity){
        .name = text, .stem = text, .file = is_path ? add_stable(catalogue, name) : 0};
}

static uint64_t build_of(const struct survey *survey, uint32_t row)
{
    if (!survey->frame_of_row[row])
        return 0;
    const struct map *builds = &survey->view->selection->profile->builds;
    uint64_t build = map_get(builds, (uintptr_t)function_of(survey, row)->module);
    return build == BUILD_UNKNOWN ? 0 : build;
}

static uint32_t sight(struct survey *survey, uint32_t row)
{
    struct identity identity = identify(survey, row);
    bool added;
    uint32_t index = interner_add(&survey->identities, &identity, sizeof identity, &added);
    if (added)
        vector_push(&survey->sightings.all,
                    (struct sighting){.identity = identity, .build = build_of(survey, row)});
    survey->sightings.all.items[index].samples +=
        (double)view_row(survey->view, row)->total / vector_last(&survey->comparison->runs).grain;
    return index;
}

/* Lines count from the start of their function, which an edit above it leaves alone. */
static struct row_key key_of(const struct survey *survey, uint32_t row, uint32_t function)
{
    const struct profile_frame *frame = frame_of(survey, row);
    struct row_key key = {.function = function};
    if (survey->view->rows.by == BY_COMPILATION)
        key.detail = frame->tier;
    if (survey->view->rows.by != BY_LINE)
        return key;
    const struct profile_function *owner = function_of(survey, row);
    if (frame->file != owner->file)
        key.file = catalogue_text(&survey->comparison->catalogue, path_basename(frame->file));
    key.detail = frame->line ? (int64_t)frame->line - (key.file ? 0 : owner->line) : INT64_MIN;
    return key;
}

static struct row describe(const struct survey *survey, uint32_t index)
{
    struct comparison *comparison = survey->comparison;
    const struct row *row = view_row(survey->view, index);
    AUTO_FREE char *shown = comparison->by == BY_COMPILATION
                                ? text_format("%s [%s]", function_of(survey, index)->shown_name,
                                              tier_name(frame_of(survey, index)->tier))
                                : text_copy(row->name);
    AUTO_FREE char *name = comparison->by == BY_LABEL ? text_copy(shown) : stable_text(shown);
    return (struct row){.name = comparison_text(comparison, name),
                        .module = comparison_text(comparison, row->module),
                        .file = comparison_text(comparison, row->file),
                        .line = row->line};
}

uint32_t *comparison_match_rows(struct comparison *comparison, const struct view *view)
{
    size_t count = view->rows.all.count;
    AUTO_FREE uint32_t *frame_of_row = allocate_zeroed(count, sizeof *frame_of_row);
    for (uint32_t i = 1; !rows_are_coarse(&view->rows) && i < view->rows.profile->frames.count; i++)
        frame_of_row[view->rows.of_frame[i]] = i;
    struct survey survey = {.comparison = comparison, .view = view, .frame_of_row = frame_of_row};
    vector_resize(&survey.sightings.all, 1);
    uint32_t *matches = allocate_zeroed(count, sizeof *matches);
    vector_each (row, &view->ranked)
        matches[*row] = sight(&survey, *row);
    catalogue_match(&comparison->catalogue, &survey.sightings);
    vector_each (row, &view->ranked) {
        uint32_t function = survey.sightings.all.items[matches[*row]].function;
        struct row_key key = key_of(&survey, *row, function);
        matches[*row] = interner_add(&comparison->row_keys, &key, sizeof key, NULL);
        vector_resize(&comparison->rows, comparison->row_keys.keys.count + 1);
        comparison->rows.items[matches[*row]] =
            (struct compared_row){describe(&survey, *row), function};
    }
    interner_free(&survey.identities);
    sightings_free(&survey.sightings);
    return matches;
}

uint32_t *comparison_pool_rows(struct comparison *comparison)
{
    const struct catalogue *catalogue = &comparison->catalogue;
    uint32_t *pools = allocate_zeroed(comparison->rows.count, sizeof *pools);
    CLEANUP(map_free) struct map pool_of_stem = {0};
    for (uint32_t i = 1; i < comparison->rows.count; i++) {
        struct compared_row *row = &comparison->rows.items[i];
        uint32_t stem = catalogue->functions.all.items[row->function].identity.stem;
        if (map_get(&catalogue->rebuilt, stem) && !map_get(&pool_of_stem, stem)) {
            AUTO_FREE char *name = text_format("%s*", interner_text(&catalogue->texts, stem));
            row->row.name = comparison_text(comparison, name);
            map_put(&pool_of_stem, stem, i);
        }
        pools[i] = map_get(&pool_of_stem, stem) ? map_get(&pool_of_stem, stem) : i;
    }
    return pools;
}
