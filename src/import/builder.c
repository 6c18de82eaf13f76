#include "import/builder.h"

#include <string.h>

#include "base/text.h"

void builder_add(struct builder *builder, const struct record *record)
{
    if (!builder->error)
        builder->error = builder->sink.take(builder->sink.context, record);
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

void builder_run(struct builder *builder, const char *format, const char *command, uint64_t time,
                 uint64_t wall_time)
{
    struct run_record run = {
        time,   wall_time, or_empty(command),
        format, "",        "",
        0,      0,         RUN_IMPORTED | (builder->is_timeless ? RUN_TIMELESS : 0)};
    builder_add(builder, &(struct record){RECORD_RUN, .run = run});
}

void builder_warn(struct builder *builder, const char *cause, const char *fix)
{
    warn_user("warning: %s.", cause);
    builder_problem(builder, PROBLEM_NOTE, cause, fix);
}

static void key_start(struct builder *builder, const void *numbers, size_t size)
{
    builder->key.size = 0;
    buffer_add(&builder->key, numbers, size);
}

static void key_add_text(struct builder *builder, const char *text)
{
    buffer_add(&builder->key, text, strlen(text) + 1);
}

static uint32_t key_find(struct builder *builder, struct interner *table, bool *added)
{
    return interner_add(table, builder->key.bytes, builder->key.size, added);
}

uint32_t builder_event(struct builder *builder, const struct event_record *event)
{
    bool added;
    struct record record = {RECORD_EVENT, .event = *event};
    record.event.id = interner_add(&builder->events, event->name, strlen(event->name), &added);
    if (added)
        builder_add(builder, &record);
    return record.event.id;
}

static void describe_process(struct builder *builder, uint32_t pid, const char *name)
{
    struct process_record process = {
        .id = map_get(&builder->processes, pid), .pid = pid, .name = name, .command = name};
    builder_add(builder, &(struct record){RECORD_PROCESS, .process = process});
}

uint32_t builder_process(struct builder *builder, uint32_t pid, const char *name)
{
    uint32_t id = map_get(&builder->processes, pid);
    if (id)
        return id;
    id = builder->processes.count + 1;
    map_put(&builder->processes, pid, id);
    describe_process(builder, pid, name);
    return id;
}

static void describe_thread(struct builder *builder, uint32_t pid, uint32_t tid, const char *name)
{
    struct thread_record thread = {.id = map_get(&builder->threads, map_pair(pid, tid)),
                                   .process = builder_process(builder, pid, name),
                                   .tid = tid,
                                   .name = name};
    builder_add(builder, &(struct record){RECORD_THREAD, .thread = thread});
}

uint32_t builder_thread(struct builder *builder, uint32_t pid, uint32_t tid, const char *name)
{
    uint32_t id = map_get(&builder->threads, map_pair(pid, tid));
    if (id)
        return id;
    id = builder->threads.count + 1;
    map_put(&builder->threads, map_pair(pid, tid), id);
    describe_thread(builder, pid, tid, name);
    return id;
}

void builder_rename_thread(struct builder *builder, uint32_t pid, uint32_t tid, const char *name)
{
    if (pid == tid)
        describe_process(builder, pid, name);
    describe_thread(builder, pid, tid, name);
}

uint32_t builder_problem(struct builder *builder, enum problem_kind kind, const char *cause,
                         const char *fix)
{
    key_start(builder, &kind, sizeof kind);
    key_add_text(builder, cause);
    bool added;
    uint32_t id = key_find(builder, &builder->problems, &added);
    if (added)
        builder_add(builder, &(struct record){RECORD_PROBLEM, .problem = {id, kind, cause, fix}});
    return id;
}

static uint32_t find_module(struct builder *builder, const char *path)
{
    if (!path || !*path)
        return 0;
    bool added;
    uint32_t id = interner_add(&builder->modules, path, strlen(path), &added);
    if (added)
        builder_add(builder, &(struct record){RECORD_MODULE, .module = {.id = id, .path = path}});
    return id;
}

uint32_t builder_function(struct builder *builder, const struct import_function *function)
{
    bool is_unknown = text_starts_with(function->name, "[unknown");
    struct function_record record = {.module = find_module(builder, function->module),
                                     .name = function->name,
                                     .signature = or_empty(function->signature),
                                     .file = or_empty(function->file),
                                     .line = function->line,
                                     .column = function->column,
                                     .flags =
                                         function->flags | (is_unknown ? FUNCTION_UNKNOWN : 0)};
    uint32_t numbers[] = {record.module, function->line, function->column};
    key_start(builder, numbers, sizeof numbers);
    key_add_text(builder, record.name);
    key_add_text(builder, record.signature);
    key_add_text(builder, record.file);
    bool added;
    record.id = key_find(builder, &builder->functions, &added);
    if (added)
        builder_add(builder, &(struct record){RECORD_FUNCTION, .function = record});
    return record.id;
}

uint32_t builder_location(struct builder *builder, const struct location_record *location)
{
    uint64_t numbers[] = {location->code, location->address, location->tier, location->problem};
    key_start(builder, numbers, sizeof numbers);
    for (size_t i = 0; i < location->scopes.count; i++) {
        uint32_t scope[] = {location->scopes.items[i].function, location->scopes.items[i].line};
        buffer_add(&builder->key, scope, sizeof scope);
    }
    bool added;
    struct record record = {RECORD_LOCATION, .location = *location};
    record.location.id = key_find(builder, &builder->locations, &added);
    if (added)
        builder_add(builder, &record);
    return record.location.id;
}

uint32_t builder_frame(struct builder *builder, const struct import_function *function,
                       uint32_t line, enum tier tier)
{
    struct scope scope = {builder_function(builder, function), line, NULL};
    struct location_record location = {.tier = tier, .scopes = {&scope, 1}};
    if (text_starts_with(function->name, "[unknown"))
        location.problem = builder_unnamed_problem(builder);
    return builder_location(builder, &location);
}

uint32_t builder_frame_at(struct builder *builder, const struct import_function *function,
                          struct location_record location)
{
    struct scope scope = {.function = builder_function(builder, function)};
    location.scopes = (struct scope_list){&scope, 1};
    return builder_location(builder, &location);
}

uint32_t builder_unnamed_problem(struct builder *builder)
{
    return builder_problem(builder, PROBLEM_UNNAMED, "the tool that wrote the file found no name",
                           "Record the program with `jitsight record`.");
}

uint32_t builder_stack(struct builder *builder, uint32_t parent, uint32_t location)
{
    uint32_t id = map_get(&builder->stacks, map_pair(parent, location));
    if (id)
        return id;
    id = builder->stacks.count + 1;
    map_put(&builder->stacks, map_pair(parent, location), id);
    builder_add(builder, &(struct record){RECORD_STACK, .stack = {id, parent, {&location, 1}}});
    return id;
}

void builder_add_sample(struct builder *builder, const struct sample_record *sample)
{
    struct record record = {RECORD_SAMPLE, .sample = *sample};
    record.sample.flags |= sample->stack ? 0 : SAMPLE_TRUNCATED;
    if (record.sample.flags & SAMPLE_TRUNCATED && !sample->problem)
        record.sample.problem = builder_problem(builder, PROBLEM_TRUNCATED,
                                                "the file lacks the stack, or its outer part",
                                                "Record the program with `jitsight record`.");
    record.sample.call = or_empty(sample->call);
    record.sample.tags = or_empty(sample->tags);
    builder_add(builder, &record);
}

struct error *builder_finish(struct builder *builder)
{
    interner_free(&builder->modules);
    interner_free(&builder->functions);
    interner_free(&builder->locations);
    interner_free(&builder->events);
    interner_free(&builder->problems);
    map_free(&builder->stacks);
    map_free(&builder->processes);
    map_free(&builder->threads);
    buffer_free(&builder->key);
    return builder->error;
}
