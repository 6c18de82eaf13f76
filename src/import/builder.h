/*
 * Turns what another tool's file says into our records. It numbers modules, functions, locations,
 * stacks, processes, threads and events, and writes each before its first use. The first failure
 * stays in `error`, and all after it is ignored; an importer should then stop.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/interner.h"
#include "trace/record.h"

struct record_sink {
    struct error *(*take)(void *context, const struct record *record);
    void *context;
};

/* Fill in `sink`; the rest starts as zero. */
struct builder {
    struct record_sink sink;
    struct error *error;
    bool is_timeless; /* set it before builder_run if the samples have no times */
    struct interner modules;
    struct interner functions;
    struct interner locations;
    struct interner events;
    struct interner problems;
    struct map stacks;
    struct map processes;
    struct map threads;
    struct buffer key;
};

/* Any text but the name may be NULL. */
struct import_function {
    const char *name;
    const char *signature;
    const char *module;
    const char *file;
    uint32_t line;
    uint32_t column;
    uint32_t flags; /* of enum function_flag; FUNCTION_UNKNOWN follows from the name */
};

void builder_add(struct builder *builder, const struct record *record);

/* `format` is shown as the sampler: "pprof". */
void builder_run(struct builder *builder, const char *format, const char *command, uint64_t time,
                 uint64_t wall_time);

/* Says it on standard error, and in the report's `quality`. */
void builder_warn(struct builder *builder, const char *cause, const char *fix);

/* Each of these gives an id. The first call for an event, a process or a thread describes it. */
uint32_t builder_event(struct builder *builder, const struct event_record *event);
uint32_t builder_process(struct builder *builder, uint32_t pid, const char *name);
uint32_t builder_thread(struct builder *builder, uint32_t pid, uint32_t tid, const char *name);
uint32_t builder_problem(struct builder *builder, enum problem_kind kind, const char *cause,
                         const char *fix);
uint32_t builder_function(struct builder *builder, const struct import_function *function);

/* Of a known thread. A main thread gives its process the name too. */
void builder_rename_thread(struct builder *builder, uint32_t pid, uint32_t tid, const char *name);

/* For a location whose function the file does not name. */
uint32_t builder_unnamed_problem(struct builder *builder);

/* Its `id` is ignored, and its scopes have no files. */
uint32_t builder_location(struct builder *builder, const struct location_record *location);

/* A location with one scope. */
uint32_t builder_frame(struct builder *builder, const struct import_function *function,
                       uint32_t line, enum tier tier);

/* The same without a line, for a location that has a problem or an address. */
uint32_t builder_frame_at(struct builder *builder, const struct import_function *function,
                          struct location_record location);

/* `parent`, or none, and one more location. */
uint32_t builder_stack(struct builder *builder, uint32_t parent, uint32_t location);

/* One that has no stack, or a truncated one, gets the problem that says so. */
void builder_add_sample(struct builder *builder, const struct sample_record *sample);

/* Gives the failure, if there was one. */
struct error *builder_finish(struct builder *builder);
