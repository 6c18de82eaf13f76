#include "output/viewer/pairs_part.h"

#include "output/json.h"
#include "query/diff/comparison_rows.h"

/* By function, its row in the comparison. NULL if the profile has no samples of the event. */
static uint32_t *match_functions(struct comparison *comparison, const struct profile *profile,
                                 const char *event, enum side side)
{
    struct query query = {.event = event, .weigh_by_period = true};
    CLEANUP(selection_free) struct selection selection;
    struct error *error = selection_make(profile, &query, &selection);
    if (error || !selection.totals.weight) {
        error_free(error);
        return NULL;
    }
    CLEANUP(view_free) struct view view;
    view_make(&selection, &view);
    error = comparison_add(comparison, side, &view);
    if (error) {
        error_free(error);
        return NULL;
    }
    AUTO_FREE uint32_t *matches = allocate_zeroed(view.rows.all.count, sizeof *matches);
    for (size_t i = 0; i < view.tree.nodes.count; i++)
        matches[view.tree.nodes.items[i].row] = vector_last(&comparison->runs).nodes.items[i].row;
    uint32_t *rows = allocate_zeroed(profile->functions.count, sizeof *rows);
    for (size_t i = 1; i < profile->frames.count; i++) {
        if (view.rows.of_frame[i])
            rows[profile->frames.items[i].function] = matches[view.rows.of_frame[i]];
    }
    return rows;
}

static void write_side(struct json *json, const char *key, const struct profile *profile,
                       const uint32_t *rows, const uint32_t *pools)
{
    json_open_list(json, key);
    for (size_t i = 0; i < profile->functions.count; i++)
        json_number(json, NULL, rows ? pools[rows[i]] : 0);
    json_close_list(json);
}

static void write_pools(struct json *json, const struct comparison *comparison,
                        const uint32_t *pools)
{
    CLEANUP(map_free) struct map written = {0};
    json_open_object(json, "pools");
    for (uint32_t row = 1; row < comparison->rows.count; row++) {
        if (pools[row] == row || map_get(&written, pools[row]))
            continue;
        map_put(&written, pools[row], true);
        AUTO_FREE char *key = text_format("%u", pools[row]);
        json_text(json, key, comparison->rows.items[pools[row]].row.name);
    }
    json_close_object(json);
}

static bool write_pairs(const struct viewer_subject *subject, uint32_t key, FILE *out)
{
    if (!subject->before || !key || key >= subject->profile->events.count)
        return false;
    const char *event = subject->profile->events.items[key].name;
    CLEANUP(comparison_free) struct comparison comparison = {0};
    AUTO_FREE uint32_t *before = match_functions(&comparison, subject->before, event, SIDE_BEFORE);
    AUTO_FREE uint32_t *after = match_functions(&comparison, subject->profile, event, SIDE_AFTER);
    AUTO_FREE uint32_t *pools = comparison_pool_rows(&comparison);
    struct json json = {.out = out};
    json_open_object(&json, NULL);
    write_side(&json, "before", subject->before, before, pools);
    write_side(&json, "after", subject->profile, after, pools);
    write_pools(&json, &comparison, pools);
    json_bool(&json, "followsSpeed", comparison.follows_speed);
    json_close_object(&json);
    return true;
}

static void list_events(const struct viewer_subject *subject, struct viewer_keys *keys)
{
    for (uint32_t event = 1; subject->before && event < subject->profile->events.count; event++)
        vector_push(&keys->all, event);
}

const struct viewer_part_kind pairs_part = {"pairs", list_events, write_pairs};
