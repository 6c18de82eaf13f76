#include "output/diff/diff.h"
#include "output/section.h"

static void write_estimate(struct json *json, const char *key, const struct estimate *estimate)
{
    static const char *const verdicts[] = {
        [VERDICT_NONE] = "none", [VERDICT_MORE] = "more", [VERDICT_LESS] = "less"};
    double change = estimate_change(estimate);
    json_open_object(json, key);
    json_text(json, "verdict", verdicts[estimate->verdict]);
    json_real(json, "before", estimate->before);
    json_real(json, "after", estimate->after);
    json_real(json, "change", change);
    json_real(json, "low", change - estimate->margin);
    json_real(json, "high", change + estimate->margin);
    if (estimate->before > 0)
        json_real(json, "percent", 100 * change / estimate->before);
    else
        json_null(json, "percent");
    json_close_object(json);
}

static void write_runs(struct json *json, const char *key, const struct changes *changes,
                       enum side side)
{
    const struct comparison *comparison = changes->comparison;
    json_open_list(json, key);
    for (size_t i = 0; i < comparison->runs.count; i++) {
        const struct compared_run *run = &comparison->runs.items[i];
        if (run->side != side)
            continue;
        json_open_object(json, NULL);
        json_number(json, "samples", run->samples);
        json_number(json, "lost", run->lost);
        json_real(json, "weight", run->weight);
        json_real(json, "scale", changes->noise.scales[i]);
        json_close_object(json);
    }
    json_close_list(json);
}

static void write_pace(struct json *json, const struct pace *pace)
{
    static const char *const fates[] = {
        [PACE_REMOVED] = "removed", [PACE_NOT_SOUGHT] = "not sought",
        [PACE_UNKNOWN] = "unknown", [PACE_TOO_LARGE] = "too large",
        [PACE_REAL] = "real",
    };
    json_open_object(json, "pace");
    json_real(json, "ratio", pace->ratio);
    json_text(json, "fate", fates[pace->fate]);
    json_close_object(json);
}

void diff_write_json(FILE *out, const struct changes *changes)
{
    const struct comparison *comparison = changes->comparison;
    struct json json = {.out = out};
    json_open_object(&json, NULL);
    json_number(&json, "schema", 1);
    json_text(&json, "event", comparison->event);
    json_text(&json, "unit", comparison->unit);
    write_runs(&json, "before", changes, SIDE_BEFORE);
    write_runs(&json, "after", changes, SIDE_AFTER);
    write_pace(&json, &changes->pace);
    json_text(&json, "noise", noise_degrees(comparison) ? "runs" : "sampling");
    json_real(&json, "confidence", CHANGES_CONFIDENCE);
    json_number(&json, "comparisons", changes->tests);
    write_estimate(&json, "whole", &changes->whole);
    json_open_list(&json, "functions");
    vector_each (change, &changes->rows) {
        json_open_object(&json, NULL);
        json_row_identity(&json, changes_row(changes, change));
        write_estimate(&json, "self", &change->self);
        write_estimate(&json, "total", &change->total);
        json_close_object(&json);
    }
    json_close_list(&json);
    json_close_object(&json);
}
