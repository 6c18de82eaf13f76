#include "base/text.h"
#include "profile/loader_state.h"

/* One that cannot be added to its namesake becomes "cpu#2", which comes later in the table. */
static uint32_t event_named(struct profile *profile, struct profile_event event)
{
    const char *plain_name = event.name;
    unsigned number = 1;
    for (uint32_t i = 1; i < profile->events.count; i++) {
        struct profile_event *known = &profile->events.items[i];
        if (known->name != event.name || known->of_markers != event.of_markers || known->activity)
            continue;
        if (known->unit == event.unit && !((known->flags ^ event.flags) & EVENT_IS_AMOUNT)) {
            known->flags &= event.flags;
            return i;
        }
        AUTO_FREE char *numbered = text_format("%s#%u", plain_name, ++number);
        event.name = profile_text(profile, numbered);
    }
    vector_push(&profile->events, event);
    return profile->events.count - 1;
}

static struct profile_event unknown_event(struct profile *profile)
{
    /* Nothing is known of the kernel's share either, so none is claimed to be unseen. */
    return (struct profile_event){.name = profile_text(profile, UNKNOWN_NAME),
                                  .unit = profile_text(profile, "events"),
                                  .period = 1,
                                  .flags = EVENT_SEES_KERNEL};
}

static void add_event(struct loader *loader, uint64_t id, struct profile_event event)
{
    struct profile *profile = loader->profile;
    if (profile->events.count > PROFILE_EVENT_LIMIT)
        event = unknown_event(profile);
    vector_push(&loader->event_uses, (struct event_use){event_named(profile, event), event.period});
    id_table_put(&loader->events, loader_key(id), loader->event_uses.count);
}

struct event_use loader_find_event(struct loader *loader, uint64_t id)
{
    uint32_t number = id_table_get(&loader->events, loader_key(id));
    if (number)
        return loader->event_uses.items[number - 1];
    add_event(loader, id, unknown_event(loader->profile));
    return vector_last(&loader->event_uses);
}

void load_event(struct loader *loader, const struct event_record *record)
{
    struct profile *profile = loader->profile;
    add_event(loader, record->id,
              (struct profile_event){.name = profile_text(profile, record->name),
                                     .unit = profile_text(profile, record->unit),
                                     .period = record->period,
                                     .flags = record->flags});
}

/* 0 once markers have taken their half of the events. */
uint32_t loader_find_marker_event(struct loader *loader, const char *name)
{
    struct profile *profile = loader->profile;
    uint32_t event = map_get(&loader->marker_events, (uintptr_t)name);
    if (event)
        return event;
    if (loader->marker_events.count >= PROFILE_EVENT_LIMIT / 2) {
        if (!loader->has_too_many_markers)
            loader_new_problem(
                loader, PROBLEM_NOTE,
                "markers with stacks have too many names, so some of their stacks are not shown",
                "Put what varies into a marker's text, not its name.");
        loader->has_too_many_markers = true;
        return 0;
    }
    event =
        event_named(profile, (struct profile_event){.name = name,
                                                    .unit = profile_text(profile, "nanoseconds"),
                                                    .flags = EVENT_SEES_KERNEL,
                                                    .of_markers = true});
    map_put(&loader->marker_events, (uintptr_t)name, event);
    return event;
}

uint32_t loader_find_process(struct loader *loader, uint64_t id)
{
    struct profile *profile = loader->profile;
    uint32_t index = id_table_get(&loader->processes, id);
    if (index || !id)
        return index;
    struct profile_process process = profile->processes.items[0];
    process.name = profile_text(profile, UNKNOWN_NAME);
    process.end = UINT64_MAX;
    process.run = profile->runs.count;
    vector_push(&profile->processes, process);
    id_table_put(&loader->processes, id, profile->processes.count - 1);
    return profile->processes.count - 1;
}

void load_process(struct loader *loader, const struct process_record *record)
{
    struct profile *profile = loader->profile;
    uint32_t index = loader_find_process(loader, record->id);
    if (!index)
        return;
    struct profile_process *process = &profile->processes.items[index];
    process->name = profile_text(profile, record->name);
    process->command = profile_text(profile, record->command);
    if (process->pid && process->pid == record->pid)
        return;
    uint32_t earlier = map_get(&loader->last_with_pid, record->pid);
    uint64_t earlier_end = profile->processes.items[earlier].end;
    bool is_exec = earlier && earlier_end >= record->time;
    process->pid = record->pid;
    process->birth = is_exec ? profile->processes.items[earlier].birth : record->time;
    process->start = record->time;
    if (is_exec)
        profile->processes.items[earlier].end = record->time;
    map_put(&loader->last_with_pid, record->pid, index);
}

void load_process_end(struct loader *loader, const struct life_end_record *record)
{
    uint32_t index = id_table_get(&loader->processes, record->id);
    if (index)
        loader->profile->processes.items[index].end = record->time;
}

uint32_t loader_find_thread(struct loader *loader, uint64_t id)
{
    struct profile *profile = loader->profile;
    uint32_t index = id_table_get(&loader->threads, loader_key(id));
    if (index)
        return index;
    vector_push(&profile->threads,
                (struct profile_thread){.name = profile_text(profile, UNKNOWN_NAME)});
    id_table_put(&loader->threads, loader_key(id), profile->threads.count - 1);
    return profile->threads.count - 1;
}

void load_thread(struct loader *loader, const struct thread_record *record)
{
    struct profile *profile = loader->profile;
    uint32_t index = loader_find_thread(loader, record->id);
    profile->threads.items[index] =
        (struct profile_thread){record->tid,
                                profile_text(profile, record->name),
                                loader_find_process(loader, record->process),
                                tier_from_file(record->role),
                                record->time,
                                profile->runs.count,
                                false};
}

uint32_t loader_new_problem(struct loader *loader, enum problem_kind kind, const char *cause,
                            const char *fix)
{
    struct profile *profile = loader->profile;
    vector_push(&profile->problems, (struct profile_problem){profile_text(profile, cause),
                                                             profile_text(profile, fix), kind});
    return profile->problems.count - 1;
}

uint32_t loader_find_problem(struct loader *loader, uint64_t id, enum problem_kind likely_kind)
{
    uint32_t index = id_table_get(&loader->problems, id);
    if (index || !id)
        return index;
    index = loader_new_problem(loader, likely_kind, "the reason is missing from the recording",
                               DAMAGE_FIX);
    id_table_put(&loader->problems, id, index);
    return index;
}

void load_problem(struct loader *loader, const struct problem_record *record)
{
    struct profile *profile = loader->profile;
    uint32_t index = loader_find_problem(loader, record->id, PROBLEM_NOTE);
    if (index)
        profile->problems.items[index] = (struct profile_problem){
            profile_text(profile, record->cause), profile_text(profile, record->fix),
            record->kind <= PROBLEM_ESTIMATED ? record->kind : PROBLEM_NOTE};
}

void load_lost(struct loader *loader, const struct lost_record *record)
{
    uint32_t problem = loader_find_problem(loader, loader_key(record->problem), PROBLEM_LOST);
    vector_push(&loader->profile->losses,
                (struct profile_loss){record->time, record->samples, problem});
}

void load_runtime(struct loader *loader, const struct runtime_record *record)
{
    struct profile *profile = loader->profile;
    profile_add_runtime(profile, &(struct profile_runtime){profile_text(profile, record->name),
                                                           profile_text(profile, record->version)});
}

void load_run(struct loader *loader, const struct run_record *record)
{
    struct profile *profile = loader->profile;
    /* Each segment may restate the run with its own start, and that leaves nothing out. */
    if (loader->has_start && loader->is_under_way && record->time >= loader->run.start)
        return;
    loader->has_start = true;
    loader->run = (struct profile_run){
        .command = profile_text(profile, record->command),
        .sampler = profile_text(profile, record->sampler),
        .tool_version = profile_text(profile, record->tool_version),
        .system = profile_text(profile, record->system),
        .wall_time = record->wall_time,
        .cpus = record->cpus,
        .stack_size = record->stack_size,
        .attached = record->flags & RUN_ATTACHED,
        .from_inside = record->flags & RUN_FROM_INSIDE,
        .imported = record->flags & RUN_IMPORTED,
        .timeless = record->flags & RUN_TIMELESS,
        .start = record->time,
        .end = loader->run.end,
        .first = loader->run.first,
    };
}
