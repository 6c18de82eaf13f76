#include "output/report.h"

#include <math.h>

#include "output/activity.h"

#define SCHEMA_VERSION 1
#define USUAL_MIN_PERCENT 0.1
/* So that a row of exactly the percentage is not lost to rounding. */
#define ROUNDING_ALLOWANCE (1 - 1e-12)

const char *const section_names[] = {"header",    "thread",  "sample",   "tree",     "callers",
                                     "jit",       "tier",    "gc",       "metadata", "alloc",
                                     "exception", "monitor", "call",     "heapshot", "malloc",
                                     "marker",    "counter", "overhead", "quality",  NULL};

static const struct {
    void (*write_text)(const struct report *report, struct terminal *terminal);
    void (*write_json)(const struct report *report, struct json *json);
    bool (*is_empty)(const struct report *report); /* NULL if it always has something to say */
    enum activity_kind kind; /* if not 0, it is empty unless this was watched */
} writers[SECTION_COUNT] = {
    [SECTION_HEADER] = {header_write_text, header_write_json, .is_empty = NULL},
    [SECTION_THREAD] = {thread_write_text, thread_write_json, .is_empty = NULL},
    [SECTION_SAMPLE] = {sample_write_text, sample_write_json, .is_empty = NULL},
    [SECTION_TREE] = {tree_write_text, tree_write_json, .is_empty = NULL},
    [SECTION_CALLERS] = {callers_write_text, callers_write_json, .is_empty = NULL},
    [SECTION_JIT] = {jit_write_text, jit_write_json, .is_empty = NULL},
    [SECTION_TIER] = {tier_write_text, tier_write_json, .is_empty = tier_is_empty},
    [SECTION_GC] = {gc_write_text, gc_write_json, .kind = ACTIVITY_GC},
    [SECTION_METADATA] = {metadata_write_text, metadata_write_json, .kind = ACTIVITY_LOAD},
    [SECTION_ALLOC] = {alloc_write_text, alloc_write_json, .kind = ACTIVITY_ALLOC},
    [SECTION_EXCEPTION] = {exception_write_text, exception_write_json, .kind = ACTIVITY_THROW},
    [SECTION_MONITOR] = {monitor_write_text, monitor_write_json, .kind = ACTIVITY_MONITOR},
    [SECTION_CALL] = {call_write_text, call_write_json, .kind = ACTIVITY_CALL},
    [SECTION_HEAPSHOT] = {heapshot_write_text, heapshot_write_json, .kind = ACTIVITY_HEAP_SHOT},
    [SECTION_MALLOC] = {malloc_write_text, malloc_write_json, .kind = ACTIVITY_MALLOC},
    [SECTION_MARKER] = {marker_write_text, marker_write_json, .is_empty = marker_is_empty},
    [SECTION_COUNTER] = {counter_write_text, counter_write_json, .is_empty = counter_is_empty},
    [SECTION_OVERHEAD] = {overhead_write_text, overhead_write_json, .is_empty = overhead_is_empty},
    [SECTION_QUALITY] = {quality_write_text, quality_write_json, .is_empty = NULL},
};

static uint64_t share_of(uint64_t weight, double percent)
{
    return (uint64_t)ceil((double)weight * percent / 100 * ROUNDING_ALLOWANCE);
}

static struct report start_report(struct view *view, const struct report_options *options,
                                  bool for_people)
{
    struct report report = {.profile = view->selection->profile,
                            .selection = view->selection,
                            .view = view,
                            .verbose = options->verbose,
                            .lists_all = !options->by_default,
                            .is_brief = for_people && options->by_default && !options->verbose,
                            .sections = options->sections,
                            .tiers = options->tiers,
                            .may_fold =
                                for_people && !options->verbose && !options->has_min_percent};
    if (options->has_min_percent)
        report.min_percent = options->min_percent;
    else if (report.may_fold)
        report.min_percent = USUAL_MIN_PERCENT;
    report.least = share_of(view->selection->totals.weight, report.min_percent);
    return report;
}

static bool is_shown(const struct report *report, const struct report_options *options,
                     enum section section)
{
    if (!options->sections[section] || !options->by_default)
        return options->sections[section];
    if (writers[section].kind)
        return report_watches(report, writers[section].kind);
    return !writers[section].is_empty || !writers[section].is_empty(report);
}

static bool has_compilations(const struct profile *profile)
{
    vector_each (code, &profile->code) {
        if (code->compilations)
            return true;
    }
    return profile->activities.count > 0;
}

/* Another tool's file may have no threads but the one that we made up, and no code. */
static bool was_not_imported(const struct profile *profile, enum section section)
{
    if (!profile_is_imported(profile))
        return false;
    if (section == SECTION_THREAD) {
        vector_each (thread, &profile->threads) {
            if (thread->tid)
                return false;
        }
        return true;
    }
    return section == SECTION_JIT && !has_compilations(profile);
}

void report_write_text(FILE *out, struct view *view, const struct report_options *options)
{
    struct report report = start_report(view, options, true);
    struct terminal terminal = terminal_for(out);
    size_t written = 0;
    for (size_t i = 0; i < SECTION_COUNT && !ferror(out); i++) {
        if (!is_shown(&report, options, i) ||
            (options->by_default && was_not_imported(report.profile, i)))
            continue;
        if (written++)
            terminal_end_line(&terminal);
        writers[i].write_text(&report, &terminal);
    }
}

void report_write_json(FILE *out, struct view *view, const struct report_options *options)
{
    struct report report = start_report(view, options, false);
    struct json json = {.out = out};
    json_open_object(&json, NULL);
    json_number(&json, "schema", SCHEMA_VERSION);
    for (size_t i = 0; i < SECTION_COUNT && !ferror(out); i++) {
        if (!is_shown(&report, options, i))
            continue;
        json_open_object(&json, section_names[i]);
        writers[i].write_json(&report, &json);
        json_close_object(&json);
    }
    json_close_object(&json);
}
