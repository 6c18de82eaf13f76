/* What the parts of the loader share. */
#pragma once

#include "profile/loader.h"
#include "profile/segment.h"

#define DAMAGE_FIX "Use an undamaged copy of the file, or record again."

/* Recordings of one event share it in the profile, but each has its own period. */
struct event_use {
    uint32_t event;
    uint64_t period;
};

struct loader {
    struct profile *profile;

    /* Ids that last as long as the recording. */
    struct id_table events; /* to `event_uses`, from 1 */
    VECTOR(struct event_use) event_uses;
    struct id_table processes;
    struct id_table threads;
    struct id_table problems;

    /* Ids that last as long as a segment. */
    struct id_table modules; /* to the profile's texts */
    struct id_table functions;
    struct id_table code;
    struct map compilations; /* by the profile's code: how often this segment counted it */
    struct segment segment;

    struct stand_ins stand_ins;

    /* Most samples have the context of their thread's last one. */
    VECTOR(uint32_t) last_context;

    struct profile_run run;
    struct cpu_time_record cpu_time;
    bool has_start;
    bool is_under_way; /* a sample, or a marker of the program's, has come */
    bool has_too_many_markers;
    bool has_absurd_activity;
    const char *no_text;
    uint64_t detail_bytes;

    struct map last_with_pid;   /* to the profile's processes */
    struct map marker_events;   /* from a name to the profile's event */
    struct map overhead_places; /* from a name to `overheads`, from 1 */
    VECTOR(struct overhead_record) overheads;

    struct map whole_processes; /* from a process to the thread that stands for it */
    struct map open_shots;      /* from a process to the profile's activities, from 1 */
    struct map coverage_places; /* from a process and a kind to the profile's coverages, from 1 */
    struct map type_labels;     /* from a name to its label */
};

/* For ids that a record cannot do without: there, 0 is one more that was never defined. */
static inline uint64_t loader_key(uint64_t id)
{
    return id ? id : UINT64_MAX;
}

static inline enum tier tier_from_file(uint64_t number)
{
    return number < TIER_COUNT ? number : TIER_UNKNOWN;
}

/* load_run.c: what lasts as long as the recording. Each `find` makes a stand-in if it must. */
struct event_use loader_find_event(struct loader *loader, uint64_t id);
uint32_t loader_find_marker_event(struct loader *loader, const char *name);
uint32_t loader_find_process(struct loader *loader, uint64_t id);
uint32_t loader_find_thread(struct loader *loader, uint64_t id);
uint32_t loader_find_problem(struct loader *loader, uint64_t id, enum problem_kind likely_kind);
uint32_t loader_new_problem(struct loader *loader, enum problem_kind kind, const char *cause,
                            const char *fix);
void load_run(struct loader *loader, const struct run_record *record);
void load_event(struct loader *loader, const struct event_record *record);
void load_process(struct loader *loader, const struct process_record *record);
void load_process_end(struct loader *loader, const struct life_end_record *record);
void load_runtime(struct loader *loader, const struct runtime_record *record);
void load_thread(struct loader *loader, const struct thread_record *record);
void load_problem(struct loader *loader, const struct problem_record *record);
void load_lost(struct loader *loader, const struct lost_record *record);

/* load_timed.c: what happened, and what it cost to record. */
struct error *load_sample(struct loader *loader, const struct sample_record *record);
void load_marker(struct loader *loader, const struct marker_record *record);
void load_counter(struct loader *loader, const struct counter_record *record);
void load_overhead(struct loader *loader, const struct overhead_record *record);

/* load_activity.c: what the runtimes did. */
void load_activity(struct loader *loader, const struct activity_record *record);
void load_coverage(struct loader *loader, const struct coverage_record *record);
void loader_mark_compiled_code(struct loader *loader);

/* load_details.c: takes the records that code_details.h is made of, and ignores the others. */
struct error *load_details(struct loader *loader, const struct record *record);

/* load_code.c: what lasts as long as a segment. */
void loader_make_stand_ins(struct loader *loader);
void load_module(struct loader *loader, const struct module_record *record);
void load_function(struct loader *loader, const struct function_record *record);
void load_code(struct loader *loader, const struct code_record *record);
void load_code_move(struct loader *loader, const struct code_move_record *record);
void load_code_end(struct loader *loader, const struct life_end_record *record);
void load_mapping(struct loader *loader, const struct mapping_record *record);
void load_code_label(struct loader *loader, const struct code_label_record *record);
void load_tail_call(struct loader *loader, const struct tail_call_record *record);
void load_location(struct loader *loader, const struct location_record *record);
