#include "output/viewer/query_json.h"

#include "base/text.h"

/* As in viewer/data/profile.js. */
#define NEVER ((UINT64_C(1) << 53) - 1)

static const char *const transform_names[] = {
    [TRANSFORM_FOCUS] = "focus",
    [TRANSFORM_EXCLUDE] = "exclude",
    [TRANSFORM_HIDE] = "hide",
    [TRANSFORM_FLATTEN] = "flatten",
    [TRANSFORM_COLLAPSE_RECURSION] = "collapse-recursion",
    [TRANSFORM_NO_INLINE] = "no-inline",
};

static void write_words(struct json *json, const char *key, const char *const *words, size_t count)
{
    json_open_list(json, key);
    for (size_t i = 0; i < count; i++)
        json_text(json, NULL, words[i]);
    json_close_list(json);
}

static void write_times(struct json *json, const struct query *query)
{
    json_open_list(json, "times");
    vector_each (range, &query->times) {
        json_open_list(json, NULL);
        json_number(json, NULL, MIN(range->start, NEVER - 1));
        json_number(json, NULL, MIN(range->end, NEVER));
        json_close_list(json);
    }
    json_close_list(json);
}

static void write_transforms(struct json *json, const struct query *query)
{
    json_open_list(json, "transforms");
    vector_each (transform, &query->transforms) {
        json_open_object(json, NULL);
        json_text(json, "kind", transform_names[transform->kind]);
        if (transform->pattern)
            json_text(json, "pattern", transform->pattern);
        json_close_object(json);
    }
    json_close_list(json);
}

void query_write_json(struct json *json, const char *key, const struct query *query)
{
    json_open_object(json, key);
    write_words(json, "processes", query->processes.items, query->processes.count);
    write_words(json, "threads", query->threads.items, query->threads.count);
    write_times(json, query);
    write_words(json, "labels", query->labels.items, query->labels.count);
    write_words(json, "states", query->states.items, query->states.count);
    json_bool(json, "noIdle", query->without_idle);
    json_text(json, "event", query->event ? query->event : "");
    const char *unless_period = query->has_weight ? "samples" : "";
    json_text(json, "weight", query->weigh_by_period ? "period" : unless_period);
    AUTO_FREE char *by = query->label_key ? text_format("label:%s", query->label_key) : NULL;
    json_text(json, "by", by ? by : grouping_names[query->by]);
    write_transforms(json, query);
    json_text(json, "search", "");
    json_close_object(json);
}
