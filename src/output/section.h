/* What the sections of a report, and the summary, share. */
#pragma once

#include "output/json.h"
#include "output/report.h"
#include "output/table.h"
#include "query/quality.h"
#include "query/states.h"

#define BRIEF_ROWS 10
#define BRIEF_PROCESSES 3

struct report {
    const struct profile *profile;
    const struct selection *selection;
    struct view *view;
    bool verbose;
    bool lists_all; /* markers and values may be millions, so only if their section was named */
    bool is_brief;  /* the usual text: top rows only, and nothing that another section says */
    const bool *sections; /* by enum section: which are shown */
    uint64_t least;       /* rows with a lighter total are hidden */
    double min_percent;
    uint32_t tiers; /* as in the options */
    bool may_fold;  /* the user has not said which rows to show */
};

void header_write_text(const struct report *report, struct terminal *terminal);
void header_write_json(const struct report *report, struct json *json);
void thread_write_text(const struct report *report, struct terminal *terminal);
void thread_write_json(const struct report *report, struct json *json);
void sample_write_text(const struct report *report, struct terminal *terminal);
void sample_write_json(const struct report *report, struct json *json);
void tree_write_text(const struct report *report, struct terminal *terminal);
void tree_write_json(const struct report *report, struct json *json);
void callers_write_text(const struct report *report, struct terminal *terminal);
void callers_write_json(const struct report *report, struct json *json);
void jit_write_text(const struct report *report, struct terminal *terminal);
void jit_write_json(const struct report *report, struct json *json);
void tier_write_text(const struct report *report, struct terminal *terminal);
void tier_write_json(const struct report *report, struct json *json);
bool tier_is_empty(const struct report *report);
void gc_write_text(const struct report *report, struct terminal *terminal);
void gc_write_json(const struct report *report, struct json *json);
void metadata_write_text(const struct report *report, struct terminal *terminal);
void metadata_write_json(const struct report *report, struct json *json);
void alloc_write_text(const struct report *report, struct terminal *terminal);
void alloc_write_json(const struct report *report, struct json *json);
void exception_write_text(const struct report *report, struct terminal *terminal);
void exception_write_json(const struct report *report, struct json *json);
void monitor_write_text(const struct report *report, struct terminal *terminal);
void monitor_write_json(const struct report *report, struct json *json);
void call_write_text(const struct report *report, struct terminal *terminal);
void call_write_json(const struct report *report, struct json *json);
void heapshot_write_text(const struct report *report, struct terminal *terminal);
void heapshot_write_json(const struct report *report, struct json *json);
void malloc_write_text(const struct report *report, struct terminal *terminal);
void malloc_write_json(const struct report *report, struct json *json);
void marker_write_text(const struct report *report, struct terminal *terminal);
void marker_write_json(const struct report *report, struct json *json);
bool marker_is_empty(const struct report *report);
void counter_write_text(const struct report *report, struct terminal *terminal);
void counter_write_json(const struct report *report, struct json *json);
bool counter_is_empty(const struct report *report);
void overhead_write_text(const struct report *report, struct terminal *terminal);
void overhead_write_json(const struct report *report, struct json *json);
bool overhead_is_empty(const struct report *report);
void quality_write_text(const struct report *report, struct terminal *terminal);
void quality_write_json(const struct report *report, struct json *json);

/* A list of the counters of that name, without their series. */
void json_counter_ranges(struct json *json, const char *key, const struct report *report,
                         const char *name);

/* phrases.c */

/* How many rows of a long table to show: `brief` in the usual text, more in a named section. */
size_t report_rows_shown(const struct report *report, size_t count, size_t brief);

/* ", in node (42)" */
void put_process(struct terminal *terminal, const struct profile_process *process);

/* A cell with the name and the pid, or for NULL an empty one. */
void table_add_process(struct table *table, const struct profile_process *process);

/* The fields `process` and `pid`. */
void json_process(struct json *json, const struct profile_process *process);

/* The title of a column of the selection's weights, and a cell of it. */
const char *weight_title(const struct selection *selection);
struct units_text weight_text(const struct selection *selection, uint64_t weight);

/* A number of samples; for an imported event that has amounts in their place, "480 ms". */
struct units_text samples_text(const struct selection *selection, uint64_t samples);

/* Whether every file came from another tool, so that what we would have recorded is unknown. */
bool profile_is_imported(const struct profile *profile);

/* " chosen from 5,000", unless the selection kept all. */
void put_chosen_from(struct terminal *terminal, const struct selection *selection);

/* "1,204 samples of cpu", and what the selection left out. */
void put_sample_count(struct terminal *terminal, const struct selection *selection);

/* Each tier with its share, the largest first. */
void put_tiers(struct terminal *terminal, const struct selection *selection);

/* "48.0% running · 2.0% runnable · 50.0% blocked (30.0% read, 20.0% futex)" */
void put_states(struct terminal *terminal, const struct selection *selection);

/* A line that says how many idle threads had their waits left out, if any did. */
void put_idle(struct terminal *terminal, const struct selection *selection);

/* "99.8% named · 100.0% complete · 0 lost" */
void put_quality(struct terminal *terminal, const struct selection *selection,
                 const struct quality *quality);

/* A line on the kernel's time, if samples could not see it. */
void put_unseen_kernel(struct terminal *terminal, const struct selection *selection);

/* A line on the truncated stacks that --focus could not judge, if there are any. */
void put_maybe_in_focus(struct terminal *terminal, const struct selection *selection);

void put_problem(struct terminal *terminal, const struct selection *selection,
                 const struct quality_problem *entry, bool with_fix);

/* A line that says how many of `noun` are hidden, if any are. */
void put_hidden(struct terminal *terminal, const struct report *report, size_t count,
                const char *noun);

/* The same, for the tail of a list that is merely long. */
void put_more(struct terminal *terminal, size_t count);

/* A cell with the source position, or else the binary. */
void table_add_place(struct table *table, const char *module, const char *file, uint32_t line,
                     bool whole_path);

/* What the rows of a view are: "Function". */
const char *row_title(const struct view *view);
const char *grouping_title(enum grouping by);

/* The fields that say what a row is. */
void json_row_identity(struct json *json, const struct row *row);

/* Both take TIER_COUNT numbers. The object leaves out those that are 0. */
enum tier largest_tier(const uint64_t *tiers);
void json_tiers(struct json *json, const char *key, const uint64_t *tiers);

/* The objects `states`, with every state, and `calls`. */
void json_states(struct json *json, const struct state_split *split);

/* An amount in the manner of its unit, if that is a time or a size. */
struct units_text amount_text(double amount, const char *unit);

/* "" if `amount_text` says the unit itself. */
const char *unit_unsaid(const char *unit);
