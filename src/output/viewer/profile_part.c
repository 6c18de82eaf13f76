#include "output/viewer/profile_part.h"

#include "output/section.h"
#include "output/viewer/query_json.h"
#include "output/viewer/tables.h"
#include "query/transforms.h"

static const struct typed_column function_columns[] = {
    COLUMN("name", TEXT, profile_function, name),
    COLUMN("shownName", TEXT, profile_function, shown_name),
    COLUMN("signature", TEXT, profile_function, signature),
    COLUMN("module", TEXT, profile_function, module),
    COLUMN("file", TEXT, profile_function, file),
    COLUMN("line", INDEX, profile_function, line),
    COLUMN("column", INDEX, profile_function, column),
    COLUMN("flags", INDEX, profile_function, flags),
    {0},
};

static const struct typed_column code_columns[] = {
    COLUMN("time", NUMBER, profile_code, time),
    COLUMN("endTime", NUMBER, profile_code, end_time),
    COLUMN("address", WIDE, profile_code, address),
    COLUMN("size", NUMBER, profile_code, size),
    COLUMN("compiler", TEXT, profile_code, compiler),
    COLUMN("process", INDEX, profile_code, process),
    COLUMN("function", INDEX, profile_code, function),
    COLUMN("tier", BYTE, profile_code, tier),
    COLUMN("flags", INDEX, profile_code, flags),
    COLUMN("compilations", INDEX, profile_code, compilations),
    {0},
};

static const struct typed_column frame_columns[] = {
    COLUMN("address", WIDE, profile_frame, address),
    COLUMN("file", TEXT, profile_frame, file),
    COLUMN("function", INDEX, profile_frame, function),
    COLUMN("line", INDEX, profile_frame, line),
    COLUMN("code", INDEX, profile_frame, code),
    COLUMN("problem", INDEX, profile_frame, problem),
    COLUMN("tier", BYTE, profile_frame, tier),
    COLUMN("flags", BYTE, profile_frame, flags),
    COLUMN("inlineDepth", INDEX, profile_frame, inline_depth),
    {0},
};

static const struct typed_column stack_columns[] = {
    COLUMN("parent", INDEX, profile_stack, parent),
    COLUMN("frame", INDEX, profile_stack, frame),
    {0},
};

static const struct typed_column sample_columns[] = {
    COLUMN("time", NUMBER, profile_sample, time),
    COLUMN("stack", INDEX, profile_sample, stack),
    COLUMN("context", INDEX, profile_sample, context),
    {0},
};

static const struct typed_column number_columns[] = {{"value", COLUMN_NUMBER, 0, sizeof(uint64_t)},
                                                     {0}};

static const struct typed_column context_columns[] = {
    COLUMN("thread", INDEX, profile_context, thread),
    COLUMN("event", INDEX, profile_context, event),
    COLUMN("problem", INDEX, profile_context, problem),
    COLUMN("flags", INDEX, profile_context, flags),
    COLUMN("state", BYTE, profile_context, state),
    COLUMN("call", TEXT, profile_context, call),
    COLUMN("tags", TEXT, profile_context, tags),
    {0},
};

static const struct typed_column process_columns[] = {
    COLUMN("pid", NUMBER, profile_process, pid),
    COLUMN("name", TEXT, profile_process, name),
    COLUMN("command", TEXT, profile_process, command),
    COLUMN("start", NUMBER, profile_process, start),
    COLUMN("end", NUMBER, profile_process, end),
    {0},
};

static const struct typed_column thread_columns[] = {
    COLUMN("tid", NUMBER, profile_thread, tid),
    COLUMN("name", TEXT, profile_thread, name),
    COLUMN("process", INDEX, profile_thread, process),
    COLUMN("role", BYTE, profile_thread, role),
    COLUMN("start", NUMBER, profile_thread, start),
    COLUMN("isWholeProcess", BYTE, profile_thread, is_whole_process),
    {0},
};

static const struct typed_column event_columns[] = {
    COLUMN("name", TEXT, profile_event, name),
    COLUMN("unit", TEXT, profile_event, unit),
    COLUMN("period", NUMBER, profile_event, period),
    COLUMN("flags", INDEX, profile_event, flags),
    COLUMN("activity", INDEX, profile_event, activity),
    COLUMN("ofMarkers", BYTE, profile_event, of_markers),
    {0},
};

static const struct typed_column problem_columns[] = {
    COLUMN("cause", TEXT, profile_problem, cause),
    COLUMN("fix", TEXT, profile_problem, fix),
    COLUMN("kind", BYTE, profile_problem, kind),
    {0},
};

static const struct typed_column loss_columns[] = {
    COLUMN("time", NUMBER, profile_loss, time),
    COLUMN("samples", NUMBER, profile_loss, samples),
    COLUMN("problem", INDEX, profile_loss, problem),
    {0},
};

static const struct typed_column marker_columns[] = {
    COLUMN("time", NUMBER, profile_marker, time),
    COLUMN("duration", NUMBER, profile_marker, duration),
    COLUMN("name", TEXT, profile_marker, name),
    COLUMN("category", TEXT, profile_marker, category),
    COLUMN("text", TEXT, profile_marker, text),
    COLUMN("context", INDEX, profile_marker, context),
    COLUMN("hasStack", BYTE, profile_marker, has_stack),
    COLUMN("ofRuntime", BYTE, profile_marker, of_runtime),
    {0},
};

static const struct typed_column reading_columns[] = {
    COLUMN("time", NUMBER, profile_reading, time),
    COLUMN("value", SIGNED, profile_reading, value),
    COLUMN("name", TEXT, profile_reading, name),
    COLUMN("unit", TEXT, profile_reading, unit),
    COLUMN("process", INDEX, profile_reading, process),
    {0},
};

/* The two tables to which transforms would add HIDDEN_NAME, with it. */
struct with_hidden {
    VECTOR(struct profile_function) functions;
    VECTOR(struct profile_frame) frames;
};

static void add_hidden(const struct profile *profile, struct with_hidden *tables)
{
    vector_each (function, &profile->functions)
        vector_push(&tables->functions, *function);
    vector_each (frame, &profile->frames)
        vector_push(&tables->frames, *frame);
    struct profile_function function = profile->functions.items[0];
    function.name = function.shown_name = HIDDEN_NAME;
    struct profile_frame frame = profile->frames.items[0];
    frame.function = profile->functions.count;
    vector_push(&tables->functions, function);
    vector_push(&tables->frames, frame);
}

static void write_head(struct json *json, const void *context)
{
    const struct viewer_subject *subject = context;
    const struct profile *profile = subject->profile;
    /* A recording that has only just begun has no run yet. */
    struct profile_run blank = {.command = "", .sampler = "", .tool_version = "", .system = ""};
    struct profile described = *profile;
    if (!profile->runs.count)
        described.runs.items = &blank;
    json_open_object(json, "header");
    header_write_json(&(struct report){.profile = &described}, json);
    json_close_object(json);

    bool is_timeless = false;
    vector_each (run, &profile->runs)
        is_timeless |= run->timeless;
    json_bool(json, "isTimeless", is_timeless);
    json_open_list(json, "files");
    for (char *const *file = subject->files; file && *file; file++)
        json_text(json, NULL, *file);
    json_close_list(json);
    json_text(json, "beforeFile",
              subject->before && subject->before_file ? subject->before_file : "");
    json_open_object(json, "naming");
    json_bool(json, "positions", profile->naming.positions);
    json_bool(json, "signatures", profile->naming.signatures);
    json_close_object(json);
    query_write_json(json, "query", subject->query);
    if (subject->limits)
        query_write_json(json, "limits", subject->limits);
    else
        json_null(json, "limits");
}

static bool write_profile(const struct viewer_subject *subject, uint32_t key, FILE *out)
{
    (void)key;
    const struct profile *profile = subject->profile;
    struct with_hidden longer = {0};
    add_hidden(profile, &longer);
    const struct column_table tables[] = {
        COLUMN_TABLE("functions", function_columns, longer.functions),
        COLUMN_TABLE("code", code_columns, profile->code),
        COLUMN_TABLE("frames", frame_columns, longer.frames),
        COLUMN_TABLE("stacks", stack_columns, profile->stacks),
        COLUMN_TABLE("samples", sample_columns, profile->samples),
        COLUMN_TABLE("periods", number_columns, profile->periods),
        COLUMN_TABLE("repeats", number_columns, profile->repeats),
        COLUMN_TABLE("contexts", context_columns, profile->contexts),
        COLUMN_TABLE("processes", process_columns, profile->processes),
        COLUMN_TABLE("threads", thread_columns, profile->threads),
        COLUMN_TABLE("events", event_columns, profile->events),
        COLUMN_TABLE("problems", problem_columns, profile->problems),
        COLUMN_TABLE("losses", loss_columns, profile->losses),
        COLUMN_TABLE("markers", marker_columns, profile->markers),
        COLUMN_TABLE("readings", reading_columns, profile->readings),
    };
    tables_write(tables, COUNT_OF(tables), write_head, subject, out);
    vector_free(&longer.functions);
    vector_free(&longer.frames);
    return true;
}

static bool write_before(const struct viewer_subject *subject, uint32_t key, FILE *out)
{
    char *const files[] = {(char *)subject->before_file, NULL};
    struct viewer_subject before = {
        .profile = subject->before, .query = subject->query, .files = files};
    return subject->before && write_profile(&before, key, out);
}

const struct viewer_part_kind profile_part = {.name = "profile", .write = write_profile};
const struct viewer_part_kind before_part = {.name = "before", .write = write_before};
