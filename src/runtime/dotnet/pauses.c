#include "runtime/dotnet/pauses.h"

#include "base/capped.h"

#define WAITING_LIMIT (1 << 16)
#define REQUEST_LIMIT 256
/* Generations 0 to 2, and the large objects. That of pinned objects stands apart. */
#define FIRST_HEAPS 4
#define FINALISER_AND_HANDLE_BYTES 30
/* In use, about to be returned, free, and free for any heap. The collector's own tables follow. */
#define COMMITTED_PARTS 4

enum event_id {
    GC_START = 1,
    GC_RESTART_END = 3,
    GC_HEAP_STATS = 4,
    GC_RESTART_BEGIN = 7,
    GC_SUSPEND_END = 8,
    GC_SUSPEND_BEGIN = 9,
    GC_DYNAMIC = 39,
};

enum {
    SUSPEND_FOR_BACKGROUND = 6,
    TYPE_BACKGROUND = 1
};

struct pause_step {
    uint64_t time;
    uint64_t arrival;
    enum event_id id;
    uint32_t tid;
    uint32_t generation;
    uint32_t reason;
    uint32_t type;
    uint64_t bytes;
};

static const char background[] = "gen2 background";

static const char *name_of(const struct pause_step *start)
{
    static const char *const names[] = {"gen0", "gen1", "gen2"};
    if (start->type == TYPE_BACKGROUND)
        return background;
    return start->generation < COUNT_OF(names) ? names[start->generation] : "unknown generation";
}

static const char *reason_of(const struct pause_step *start)
{
    static const char *const reasons[] = {
        "allocation",
        "induced",
        "low memory",
        "empty",
        "large allocation",
        "out of space",
        "out of space for large objects",
        "induced, not forced",
        "stress",
        "low memory, blocking",
        "induced, compacting",
        "low memory in the host",
        "provisional mode",
        "low memory in the host, blocking",
        "background tuning",
        "background tuning for large objects",
        "background stepping",
        "induced, aggressive",
    };
    return start->reason < COUNT_OF(reasons) ? reasons[start->reason] : "";
}

static uint64_t read_heap_used(struct cursor *in)
{
    uint64_t bytes = 0;
    for (int heap = 0; heap < FIRST_HEAPS; heap++) {
        bytes = sum_capped(bytes, cursor_u64(in));
        cursor_u64(in);
    }
    cursor_skip(in, FINALISER_AND_HANDLE_BYTES);
    return in->left ? sum_capped(bytes, cursor_u64(in)) : bytes;
}

/* Fails the cursor for the other events that go under the same id. */
static uint64_t read_heap_size(struct cursor *in)
{
    CLEANUP(buffer_free) struct buffer name = {0};
    if (strcmp(nettrace_text(in, &name), "CommittedUsage") != 0)
        cursor_fail(in);
    struct cursor data = cursor_take(in, cursor_u32(in));
    uint16_t version = cursor_u16(&data);
    uint64_t bytes = 0;
    for (int part = 0; part < COMMITTED_PARTS; part++)
        bytes = sum_capped(bytes, cursor_u64(&data));
    if (data.failed || version != 1)
        cursor_fail(in);
    return bytes;
}

static bool read_step(struct cursor in, struct pause_step *step)
{
    switch (step->id) {
    case GC_START:
        cursor_u32(&in);
        step->generation = cursor_u32(&in);
        step->reason = cursor_u32(&in);
        step->type = cursor_u32(&in);
        break;
    case GC_SUSPEND_BEGIN:
        step->reason = cursor_u32(&in);
        break;
    case GC_HEAP_STATS:
        step->bytes = read_heap_used(&in);
        break;
    case GC_DYNAMIC:
        step->bytes = read_heap_size(&in);
        break;
    case GC_SUSPEND_END:
    case GC_RESTART_BEGIN:
    case GC_RESTART_END:
        break;
    default:
        return false;
    }
    return !in.failed;
}

void dotnet_pauses_take(struct dotnet_pauses *pauses, const struct nettrace_event *event)
{
    struct pause_step step = {event->time, pauses->arrivals++, event->id, .tid = event->tid};
    if (!read_step(event->payload, &step))
        return;
    if (pauses->waiting.count == WAITING_LIMIT)
        dotnet_pauses_settle(pauses, UINT64_MAX);
    vector_push(&pauses->waiting, step);
}

static void tell_pause(struct dotnet_pauses *pauses, uint64_t end)
{
    struct runtime_activity *activity = &pauses->pause.activity;
    activity->record.duration = end - MIN(end, activity->record.time);
    if (activity->record.name)
        pauses->host->tell(pauses->host, activity);
}

static void close_pause(struct dotnet_pauses *pauses, uint64_t time)
{
    tell_pause(pauses, time);
    pauses->pause = (struct dotnet_pause){0};
    pauses->last_end = time;
}

/* The asker may have had to wait for another's pause to end. */
static void open_pause(struct dotnet_pauses *pauses, const struct pause_step *step)
{
    struct pause_step request = *step;
    vector_each (asked, &pauses->requests) {
        if (asked->tid == step->tid) {
            request = *asked;
            *asked = pauses->requests.items[--pauses->requests.count];
            break;
        }
    }
    /* If it is not ending, events were lost, and its end is unknown. */
    if (pauses->pause.is_open)
        close_pause(pauses, pauses->pause.is_ending ? step->time : 0);
    struct activity_record record = {
        .time = MAX(request.time, pauses->last_end), .kind = ACTIVITY_GC, .count = 1};
    if (request.reason == SUSPEND_FOR_BACKGROUND) {
        record.name = "background marking";
        record.detail = pauses->background_reason;
    }
    pauses->pause =
        (struct dotnet_pause){.is_open = true, .activity = {.record = record, .tid = step->tid}};
}

/* A background collection may start with a young one, in one pause. Each counts; the last lasts. */
static void start_collection(struct dotnet_pauses *pauses, const struct pause_step *step)
{
    if (!pauses->pause.is_open)
        open_pause(pauses, step);
    struct activity_record *record = &pauses->pause.activity.record;
    tell_pause(pauses, record->time);
    record->name = name_of(step);
    record->detail = reason_of(step);
    if (step->type == TYPE_BACKGROUND)
        pauses->background_reason = record->detail;
}

static void count_heap(struct dotnet_pauses *pauses, const char *name,
                       const struct pause_step *step)
{
    struct counter_record counter = {
        .time = step->time, .name = name, .unit = "bytes", .value = step->bytes};
    pauses->host->count(pauses->host, &counter);
}

/* One that was meant for the background is done on the spot if its thread is not ready. */
static void end_collection(struct dotnet_pauses *pauses, const struct pause_step *step)
{
    struct activity_record *record = &pauses->pause.activity.record;
    if (record->name == background && !pauses->pause.is_ending)
        record->name = "gen2";
    record->bytes = step->bytes;
    count_heap(pauses, "heap used", step);
}

static void apply(struct dotnet_pauses *pauses, const struct pause_step *step)
{
    switch (step->id) {
    case GC_SUSPEND_BEGIN:
        if (pauses->requests.count == REQUEST_LIMIT)
            pauses->requests.count = 0;
        vector_push(&pauses->requests, *step);
        break;
    case GC_SUSPEND_END:
        open_pause(pauses, step);
        break;
    case GC_START:
        start_collection(pauses, step);
        break;
    case GC_HEAP_STATS:
        end_collection(pauses, step);
        break;
    case GC_DYNAMIC:
        count_heap(pauses, "heap size", step);
        break;
    case GC_RESTART_BEGIN:
        pauses->pause.is_ending = true;
        break;
    case GC_RESTART_END:
        if (pauses->pause.is_ending)
            close_pause(pauses, step->time);
        break;
    }
}

static int compare_steps(const void *left, const void *right)
{
    const struct pause_step *a = left;
    const struct pause_step *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->arrival, b->arrival);
}

void dotnet_pauses_settle(struct dotnet_pauses *pauses, uint64_t time)
{
    vector_sort(&pauses->waiting, compare_steps);
    size_t kept = 0;
    vector_each (step, &pauses->waiting) {
        if (step->time <= time)
            apply(pauses, step);
        else
            pauses->waiting.items[kept++] = *step;
    }
    pauses->waiting.count = kept;
}

void dotnet_pauses_free(struct dotnet_pauses *pauses)
{
    vector_free(&pauses->waiting);
    vector_free(&pauses->requests);
}
