/* EventPipe's stream, and the payloads of its events: as activities, and as code. */
#include "base/error.h"
#include "fuzz.h"
#include "runtime/dotnet/events.h"
#include "runtime/dotnet/methods.h"

struct listener {
    struct nettrace_sink activities;
    struct dotnet_methods *methods;
};

static void tell(struct runtime_host *host, const struct runtime_activity *activity)
{
    (void)host;
    fuzz_use_text(activity->record.name);
    fuzz_use_text(activity->record.detail);
    FUZZ_CHECK(activity->address_count <= EVENT_FRAME_LIMIT);
}

static void count(struct runtime_host *host, const struct counter_record *counter)
{
    (void)host;
    fuzz_use_text(counter->name);
}

static void take(void *context, const struct nettrace_event *event)
{
    struct listener *listener = context;
    dotnet_methods_take(listener->methods, event);
    listener->activities.take(listener->activities.context, event);
}

static void settle(void *context, uint64_t time)
{
    struct listener *listener = context;
    dotnet_methods_settle(listener->methods, time);
    listener->activities.settle(listener->activities.context, time);
}

static void feed_stream(struct listener *listener, const uint8_t *bytes, size_t size)
{
    struct nettrace *reader = nettrace_new((struct nettrace_sink){take, settle, listener});
    struct error *error = nettrace_feed(reader, bytes, size / 2);
    error_free(error ? error : nettrace_feed(reader, bytes + size / 2, size - size / 2));
    nettrace_free(reader);
}

/* Without the stream's framing, which few mutations leave whole. */
static void feed_events(struct listener *listener, struct cursor in)
{
    struct nettrace_event event = {.word_size = sizeof(uint64_t)};
    while (in.left) {
        event.id = cursor_u8(&in) % 2 ? RUNDOWN_EVENT : 0;
        event.id |= cursor_u8(&in);
        event.tid = cursor_u8(&in);
        event.time += (int8_t)cursor_u8(&in);
        size_t stack_size = (size_t)cursor_u8(&in) * event.word_size;
        event.payload = cursor_take(&in, cursor_u8(&in));
        event.stack = cursor_take(&in, stack_size);
        take(listener, &event);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct process process = {.root = -1, .word_size = 8, .memory = memory_none()};
    struct runtime_host host = {
        .process = &process, .code.take = fuzz_take_code, .tell = tell, .count = count};
    CLEANUP(dotnet_events_free) struct dotnet_events events;
    struct listener listener = {dotnet_events_init(&events, &host),
                                dotnet_methods_new(&host, true)};
    if (size && bytes[0] == 'N')
        feed_stream(&listener, bytes, size);
    else
        feed_events(&listener, cursor_over(bytes, size));
    settle(&listener, UINT64_MAX);
    dotnet_methods_free(listener.methods);
    return 0;
}
