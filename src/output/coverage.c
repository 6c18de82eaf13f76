#include "output/activity.h"

#define MOST_METHODS_SHOWN 3

#define TRACE_FIX(word) "Record with --trace " word ", which says if the runtime cannot give it."
#define LAUNCH_FIX \
    "Launch a program on a supported VM with `jitsight record -- COMMAND`: an attach sees less."

static const struct subject {
    const char *title;
    const char *why;
    const char *fix;
} subjects[ACTIVITY_KIND_LIMIT] = {
    [ACTIVITY_GC] = {"GC", "no chosen process told of its collections", LAUNCH_FIX},
    [ACTIVITY_COMPILE] = {"JIT", "no chosen process told of its compile time", LAUNCH_FIX},
    [ACTIVITY_DEOPT] = {"JIT", "no chosen process told of deoptimisations, which not every VM has",
                        LAUNCH_FIX},
    [ACTIVITY_LOAD] = {"Loaded", "no chosen process told of what it loads", LAUNCH_FIX},
    [ACTIVITY_ALLOC] = {"Allocated", "allocations were not traced", TRACE_FIX("alloc")},
    [ACTIVITY_THROW] = {"Thrown", "exceptions were not traced", TRACE_FIX("exception")},
    [ACTIVITY_MONITOR] = {"Locks", "contended locks were not traced", TRACE_FIX("monitor")},
    [ACTIVITY_CALL] = {"Calls", "calls were not traced", TRACE_FIX("call")},
    [ACTIVITY_HEAP_SHOT] = {"Heap", "heap shots were not taken", TRACE_FIX("heapshot")},
    [ACTIVITY_MALLOC] = {"Malloc", "malloc was not traced", TRACE_FIX("malloc")},
};

const char *activity_title(enum activity_kind kind)
{
    return subjects[kind].title;
}

bool report_watches(const struct report *report, enum activity_kind kind)
{
    CLEANUP(coverage_free) struct coverage coverage;
    coverage_make(report->selection, kind, &coverage);
    return coverage.is_watched;
}

const char *estimate_prefix(const struct report *report, enum activity_kind kind)
{
    CLEANUP(coverage_free) struct coverage coverage;
    coverage_make(report->selection, kind, &coverage);
    return coverage.flags & COVERAGE_SAMPLED ? "about " : "";
}

static struct subject explain_unwatched(const struct report *report, enum activity_kind kind)
{
    vector_each (entry, &report->profile->coverages) {
        if (entry->kind == kind)
            return (struct subject){.why =
                                        "only processes that are not chosen were watched for this",
                                    .fix = "Leave out --process and --thread."};
    }
    return subjects[kind];
}

void put_unwatched(struct terminal *terminal, const struct report *report, enum activity_kind kind)
{
    struct subject subject = explain_unwatched(report, kind);
    terminal_words(terminal, STYLE_WARNING, "not watched:");
    terminal_words(terminal, STYLE_PLAIN, " %s", subject.why);
    terminal_end_line(terminal);
    terminal_title(terminal, "");
    terminal_words(terminal, STYLE_DIM, "%s", subject.fix);
    terminal_end_line(terminal);
}

bool put_activity_title(struct terminal *terminal, const struct report *report,
                        enum activity_kind kind)
{
    terminal_title(terminal, subjects[kind].title);
    bool is_watched = report_watches(report, kind);
    if (!is_watched)
        put_unwatched(terminal, report, kind);
    return is_watched;
}

static void put_methods(struct terminal *terminal, const struct coverage *coverage, uint32_t flag,
                        const char *meaning)
{
    if (!(coverage->flags & flag))
        return;
    terminal_title(terminal, "");
    terminal_words(terminal, STYLE_DIM, "%s", meaning);
    CLEANUP(map_free) struct map said = {0};
    vector_each (entry, &coverage->processes) {
        if (!(entry->flags & flag) || !*entry->method || said.count == MOST_METHODS_SHOWN ||
            map_get(&said, (uintptr_t)entry->method))
            continue;
        terminal_words(terminal, STYLE_DIM, "%s%s", said.count ? "; " : " (", entry->method);
        map_put(&said, (uintptr_t)entry->method, true);
    }
    if (said.count)
        terminal_put(terminal, STYLE_DIM, ")");
    terminal_end_line(terminal);
}

void put_coverage(struct terminal *terminal, const struct report *report, enum activity_kind kind)
{
    CLEANUP(coverage_free) struct coverage coverage;
    coverage_make(report->selection, kind, &coverage);
    put_methods(terminal, &coverage, COVERAGE_SAMPLED, "sampled, so these are estimates");
    put_methods(terminal, &coverage, COVERAGE_POLLED,
                "polled: totals are exact, but what falls between two looks is merged");
}

static void json_flags(struct json *json, uint32_t flags)
{
    json_bool(json, "sampled", flags & COVERAGE_SAMPLED);
    json_bool(json, "polled", flags & COVERAGE_POLLED);
}

void json_coverage(struct json *json, const struct report *report, enum activity_kind kind)
{
    CLEANUP(coverage_free) struct coverage coverage;
    coverage_make(report->selection, kind, &coverage);
    json_bool(json, "watched", coverage.is_watched);
    if (!coverage.is_watched) {
        struct subject subject = explain_unwatched(report, kind);
        json_text(json, "why", subject.why);
        json_text(json, "fix", subject.fix);
    }
    json_flags(json, coverage.flags);
    json_open_list(json, "coverage");
    vector_each (entry, &coverage.processes) {
        json_open_object(json, NULL);
        json_process(json, &report->profile->processes.items[entry->process]);
        json_text(json, "method", entry->method);
        json_flags(json, entry->flags);
        json_close_object(json);
    }
    json_close_list(json);
}
