#include "runtime/dotnet/events.h"

#include "base/text.h"
#include "runtime/dotnet/label.h"

/* Of beginnings whose ends have not come, which only lost events could fill. */
#define OPEN_LIMIT (1 << 15)
#define CONTENTION_IS_MANAGED 0
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

enum event_id {
    EXCEPTION_THROWN = 80,
    CONTENTION_START = 81,
    CONTENTION_STOP = 91,
};

struct stacked_activity {
    struct runtime_activity activity;
    uint64_t addresses[EVENT_FRAME_LIMIT];
};

static struct runtime_activity activity_of(const struct nettrace_event *event,
                                           enum activity_kind kind)
{
    return (struct runtime_activity){.record = {.time = event->time, .kind = kind, .count = 1},
                                     .tid = event->tid};
}

static void read_stack(const struct nettrace_event *event, struct stacked_activity *stacked)
{
    struct cursor in = event->stack;
    size_t count = MIN(in.left / event->word_size, EVENT_FRAME_LIMIT);
    for (size_t i = 0; i < count; i++)
        stacked->addresses[i] = cursor_unsigned(&in, event->word_size);
    stacked->activity.addresses = stacked->addresses;
    stacked->activity.address_count = count;
    stacked->activity.record.flags = count == EVENT_FRAME_LIMIT ? SAMPLE_TRUNCATED : 0;
}

/* Both events of a compilation start with the method's id. One may lie within another. */
static uint64_t compile_key(const struct nettrace_event *event, uint64_t method_id)
{
    return method_id * GOLDEN_RATIO + event->tid;
}

static void start_compile(struct dotnet_events *events, const struct nettrace_event *event)
{
    struct cursor in = event->payload;
    if (events->compile_starts.count == OPEN_LIMIT)
        map_free(&events->compile_starts);
    map_put(&events->compile_starts, compile_key(event, cursor_u64(&in)), MAX(event->time, 1));
}

static void end_compile(struct dotnet_events *events, const struct nettrace_event *event)
{
    struct method_event *method = &events->method;
    if (!method_event_read(method, event->payload) || !(method->flags & METHOD_IS_JITTED))
        return;
    struct runtime_activity activity = activity_of(event, ACTIVITY_COMPILE);
    activity.record.bytes = method->size;
    uint64_t key = compile_key(event, method->id);
    uint64_t start = map_get(&events->compile_starts, key);
    map_remove(&events->compile_starts, key);
    if (start && start <= event->time) {
        activity.record.time = start;
        activity.record.duration = event->time - start;
    }
    events->name.size = 0;
    dotnet_add_method_name(&events->name, label_part_of(buffer_text(&method->type)),
                           label_part_of(buffer_text(&method->name)));
    activity.record.name = buffer_text(&events->name);
    activity.record.detail = dotnet_compiler_name(method->tier);
    events->host->tell(events->host, &activity);
}

static void load_assembly(struct dotnet_events *events, const struct nettrace_event *event)
{
    struct runtime_activity activity = activity_of(event, ACTIVITY_LOAD);
    activity.record.name = method_event_read_assembly(event->payload, &events->name);
    activity.record.detail = "image";
    if (activity.record.name)
        events->host->tell(events->host, &activity);
}

static void take_throw(struct dotnet_events *events, const struct nettrace_event *event)
{
    struct cursor in = event->payload;
    struct stacked_activity thrown = {.activity = activity_of(event, ACTIVITY_THROW)};
    events->name.size = 0;
    csharp_add_type(&events->name, label_part_of(nettrace_text(&in, &events->type)));
    thrown.activity.record.name = buffer_text(&events->name);
    read_stack(event, &thrown);
    /* This version's innermost frame is always its dispatcher, and the thrower is the next. */
    if (thrown.activity.address_count && text_starts_with(events->host->version, "10.")) {
        thrown.activity.addresses++;
        thrown.activity.address_count--;
    }
    if (!in.failed)
        events->host->tell(events->host, &thrown.activity);
}

static void forget_waits(struct dotnet_events *events)
{
    map_each (entry, &events->waits)
        free(entry->pointer);
    map_free(&events->waits);
}

static void start_wait(struct dotnet_events *events, const struct nettrace_event *event)
{
    struct cursor in = event->payload;
    if (cursor_u8(&in) != CONTENTION_IS_MANAGED || in.failed)
        return;
    if (events->waits.count == OPEN_LIMIT)
        forget_waits(events);
    struct stacked_activity *wait = allocate(sizeof *wait);
    wait->activity = activity_of(event, ACTIVITY_MONITOR);
    read_stack(event, wait);
    free(map_get_pointer(&events->waits, event->tid));
    map_put_pointer(&events->waits, event->tid, wait);
}

static void end_wait(struct dotnet_events *events, const struct nettrace_event *event)
{
    AUTO_FREE struct stacked_activity *wait = map_get_pointer(&events->waits, event->tid);
    if (!wait)
        return;
    map_remove(&events->waits, event->tid);
    struct activity_record *record = &wait->activity.record;
    record->duration = event->time - MIN(event->time, record->time);
    events->host->tell(events->host, &wait->activity);
}

static void take(void *context, const struct nettrace_event *event)
{
    struct dotnet_events *events = context;
    if (events->census)
        dotnet_census_take(events->census, event);
    switch (event->id) {
    case METHOD_JITTING_STARTED:
        start_compile(events, event);
        break;
    case METHOD_LOAD:
        end_compile(events, event);
        break;
    case ASSEMBLY_LOAD:
        load_assembly(events, event);
        break;
    case EXCEPTION_THROWN:
        take_throw(events, event);
        break;
    case CONTENTION_START:
        start_wait(events, event);
        break;
    case CONTENTION_STOP:
        end_wait(events, event);
        break;
    default:
        dotnet_pauses_take(&events->pauses, event);
    }
}

static void settle(void *context, uint64_t time)
{
    struct dotnet_events *events = context;
    dotnet_pauses_settle(&events->pauses, time);
}

struct nettrace_sink dotnet_events_init(struct dotnet_events *events, struct runtime_host *host)
{
    *events = (struct dotnet_events){.host = host, .pauses = {.host = host}};
    return (struct nettrace_sink){take, settle, events};
}

void dotnet_events_free(struct dotnet_events *events)
{
    dotnet_pauses_free(&events->pauses);
    map_free(&events->compile_starts);
    forget_waits(events);
    buffer_free(&events->type);
    method_event_free(&events->method);
    buffer_free(&events->name);
}
