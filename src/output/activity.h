/* What the sections on a runtime's activity share. */
#pragma once

#include "output/section.h"
#include "query/activities.h"
#include "query/breakdown.h"
#include "query/counters.h"

/* coverage.c */

bool report_watches(const struct report *report, enum activity_kind kind);

/* After a title: why the kind was not watched, and the fix. */
void put_unwatched(struct terminal *terminal, const struct report *report, enum activity_kind kind);

/* Starts a section's first line. If the kind was not watched, says why, and is false. */
bool put_activity_title(struct terminal *terminal, const struct report *report,
                        enum activity_kind kind);

const char *activity_title(enum activity_kind kind);

/* "about " if the kind's figures are estimates, and otherwise "". */
const char *estimate_prefix(const struct report *report, enum activity_kind kind);

/* A line that says so, if the kind is sampled or polled. */
void put_coverage(struct terminal *terminal, const struct report *report, enum activity_kind kind);

/* The fields `watched`, `sampled`, `polled` and `coverage`, and if need be `why` and `fix`. */
void json_coverage(struct json *json, const struct report *report, enum activity_kind kind);

/* shares.c */

struct share_words {
    const char *type;       /* a column's title; NULL if types are of no interest */
    const char *amount;     /* a column's title; NULL if the amount is the count again */
    const char *amount_key; /* in JSON */
};

void put_types(struct terminal *terminal, const struct report *report,
               const struct breakdown *breakdown, const struct share_words *words);

/* `title` is that of the column of functions. */
void put_sites(struct terminal *terminal, const struct report *report,
               const struct breakdown *breakdown, const struct share_words *words,
               const char *title);

/* The fields `count`, the amount, `types` and `sites`. */
void json_breakdown(struct json *json, const struct breakdown *breakdown,
                    const struct share_words *words);

/* A line that says how to see the event's stacks. */
void put_stacks_hint(struct terminal *terminal, const struct breakdown *breakdown);

/* The first line of each section, without its title or its end. The summary has them too. */
void put_gc_lead(struct terminal *terminal, const struct report *report);
void put_traced_lead(struct terminal *terminal, const struct report *report,
                     enum activity_kind kind, const struct breakdown *breakdown);
void put_heapshot_lead(struct terminal *terminal, const struct report *report);

/* The parts of the `jit` section that come from activities. */
void put_compile_time(struct terminal *terminal, const struct report *report);
void put_slowest_compiled(struct terminal *terminal, const struct report *report);
void put_deoptimised(struct terminal *terminal, const struct report *report);
void json_compile_time(struct json *json, const struct report *report);
void json_deoptimised(struct json *json, const struct report *report);
