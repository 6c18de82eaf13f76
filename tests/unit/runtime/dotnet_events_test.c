#include "testing.h"

#include <inttypes.h>

#include "runtime/dotnet/events.h"

/* So that a tick is ten nanoseconds. */
#define FREQUENCY 100000000
#define OTHER_PROVIDERS 1000
#define ADD(buffer, type, value) buffer_add(buffer, &(type){value}, sizeof(type))

enum {
    START = 1,
    RESTARTED = 3,
    HEAP = 4,
    RESTART = 7,
    SUSPENDED = 8,
    SUSPEND = 9
};
enum {
    THROWN = 80,
    WAIT = 81,
    WAITED = 91,
    COMPILED = 143,
    COMPILE = 145,
    ASSEMBLY = 154
};

struct writer {
    struct buffer stream;
    struct buffer block;
    struct buffer payload;
    uint64_t ticks;
    uint32_t sequence;
    uint32_t sequences[8]; /* by thread */
    uint32_t stack;
};

static void add_utf16(struct buffer *out, const char *text)
{
    do
        ADD(out, uint16_t, (uint8_t)*text);
    while (*text++);
}

static void add_zeros(struct buffer *out, size_t count)
{
    while (count--)
        buffer_add_byte(out, 0);
}

static void begin_object(struct buffer *out, const char *type, uint32_t version)
{
    buffer_add_text(out, "\5\5\1");
    ADD(out, uint32_t, version);
    ADD(out, uint32_t, version);
    ADD(out, uint32_t, strlen(type));
    buffer_add_format(out, "%s\6", type);
}

static void end_block(struct writer *writer, const char *type)
{
    struct buffer *out = &writer->stream;
    begin_object(out, type, 2);
    ADD(out, uint32_t, writer->block.size);
    add_zeros(out, -out->size % 4);
    buffer_add(out, writer->block.bytes, writer->block.size);
    buffer_add_byte(out, 6);
    writer->block.size = writer->ticks = writer->sequence = 0;
}

/* An event's metadata has the event's own id, and metadata itself has 0. */
static void add_event(struct writer *writer, uint32_t id, uint32_t thread, uint64_t ticks)
{
    struct buffer *out = &writer->block;
    if (!out->size) {
        ADD(out, uint32_t, 0x10014);
        add_zeros(out, 16);
    }
    uint32_t sequence = id ? ++writer->sequences[thread] : 1;
    uint64_t fields[] = {id,
                         (uint32_t)(sequence - writer->sequence - 1),
                         thread,
                         0,
                         thread,
                         writer->stack,
                         ticks - writer->ticks,
                         writer->payload.size};
    buffer_add_byte(out, 0x8f);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        buffer_add_varint(out, fields[i]);
    buffer_add(out, writer->payload.bytes, writer->payload.size);
    writer->payload.size = writer->stack = 0;
    writer->ticks = ticks;
    writer->sequence = sequence;
}

static void describe(struct writer *writer, uint32_t metadata, const char *provider, uint32_t id)
{
    ADD(&writer->payload, uint32_t, metadata);
    add_utf16(&writer->payload, provider);
    ADD(&writer->payload, uint32_t, id);
    add_event(writer, 0, 0, 0);
}

static struct writer begin_stream(uint32_t version)
{
    static const uint32_t ids[] = {START,  RESTARTED, HEAP,   RESTART,  SUSPENDED, SUSPEND,
                                   THROWN, WAIT,      WAITED, COMPILED, COMPILE,   ASSEMBLY};
    struct writer writer = {0};
    buffer_add(&writer.stream, "Nettrace\x14\0\0\0!FastSerialization.1", 32);
    begin_object(&writer.stream, "Trace", version);
    add_zeros(&writer.stream, 24);
    ADD(&writer.stream, uint64_t, FREQUENCY);
    ADD(&writer.stream, uint32_t, 8);
    add_zeros(&writer.stream, 12);
    buffer_add_byte(&writer.stream, 6);
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        describe(&writer, ids[i], RUNTIME_PROVIDER, ids[i]);
    describe(&writer, OTHER_PROVIDERS, "Other", THROWN);
    end_block(&writer, "MetadataBlock");
    return writer;
}

/* Its sequence point says how far thread 1 has counted. */
static struct buffer end_stream(struct writer *writer)
{
    if (writer->block.size)
        end_block(writer, "EventBlock");
    ADD(&writer->block, uint64_t, 1000);
    ADD(&writer->block, uint32_t, 1);
    ADD(&writer->block, uint64_t, 1);
    ADD(&writer->block, uint32_t, writer->sequences[1]);
    end_block(writer, "SPBlock");
    buffer_add_byte(&writer->stream, 1);
    buffer_free(&writer->block);
    buffer_free(&writer->payload);
    return writer->stream;
}

static void suspend(struct writer *writer, uint32_t thread, uint64_t from, uint64_t to, int reason)
{
    ADD(&writer->payload, uint32_t, reason);
    add_event(writer, SUSPEND, thread, from);
    add_event(writer, SUSPENDED, thread, to);
}

static void restart(struct writer *writer, uint32_t thread, uint64_t from, uint64_t to)
{
    add_event(writer, RESTART, thread, from);
    add_event(writer, RESTARTED, thread, to);
}

static void start(struct writer *writer, uint32_t thread, uint64_t ticks, int generation, int type)
{
    buffer_add(&writer->payload, (uint32_t[]){0, generation, 1, type}, 16);
    add_event(writer, START, thread, ticks);
}

static void measure_heap(struct writer *writer, uint32_t thread, uint64_t ticks)
{
    buffer_add(&writer->payload, (uint64_t[]){1, 9, 20, 9, 300, 9, 4000, 9}, 64);
    add_zeros(&writer->payload, 30);
    buffer_add(&writer->payload, (uint64_t[]){50000, 9}, 16);
    add_event(writer, HEAP, thread, ticks);
}

/* Thread 1 stops the world, 2 collects, 3 is the background's, and 4 stops it for other ends. */
static void add_collections(struct writer *writer)
{
    suspend(writer, 1, 100, 101, 1);
    restart(writer, 1, 118, 120);
    suspend(writer, 1, 200, 201, 1);
    suspend(writer, 1, 400, 401, 1);
    start(writer, 1, 402, 2, 1);
    measure_heap(writer, 1, 403);
    restart(writer, 1, 404, 405);
    end_block(writer, "EventBlock");
    suspend(writer, 4, 105, 119, 0);
    restart(writer, 4, 130, 131);
    start(writer, 2, 102, 1, 0);
    measure_heap(writer, 2, 110);
    start(writer, 2, 202, 2, 1);
    start(writer, 2, 203, 0, 0);
    restart(writer, 3, 229, 230);
    suspend(writer, 3, 300, 301, 6);
    restart(writer, 3, 303, 304);
}

static void add_compilation(struct writer *writer)
{
    ADD(&writer->payload, uint64_t, 77);
    add_event(writer, COMPILE, 1, 10);
    buffer_add(&writer->payload, (uint64_t[]){77, 0, 0x1000}, 24);
    buffer_add(&writer->payload, (uint32_t[]){64, 0, 4 << 7 | 8}, 12);
    add_utf16(&writer->payload, "N.Box`1[System.Int32]");
    add_utf16(&writer->payload, "Put");
    add_utf16(&writer->payload, "instance void  (int32)");
    add_event(writer, COMPILED, 1, 15);
}

static struct buffer whole_stream(void)
{
    struct writer writer = begin_stream(4);
    buffer_add(&writer.block, (uint32_t[]){1, 2, 0, 16}, 16);
    buffer_add(&writer.block, (uint64_t[]){0xa, 0xb}, 16);
    end_block(&writer, "StackBlock");
    add_compilation(&writer);
    add_zeros(&writer.payload, 28);
    add_utf16(&writer.payload, "Shop, Version=1");
    add_event(&writer, ASSEMBLY, 1, 20);
    add_utf16(&writer.payload, "Not ours");
    add_event(&writer, OTHER_PROVIDERS, 1, 25);
    add_utf16(&writer.payload, "Refusal");
    writer.stack = 2;
    add_event(&writer, THROWN, 1, 30);
    buffer_add_byte(&writer.payload, 0);
    writer.stack = 2;
    add_event(&writer, WAIT, 2, 40);
    add_event(&writer, WAITED, 1, 45);
    add_event(&writer, WAITED, 2, 50);
    add_collections(&writer);
    return end_stream(&writer);
}

static const char whole_story[] = "2 N.Box<int>.Put/Tier1 100+50 64\n"
                                  "4 Shop/image 200+0 0\n"
                                  "6 Refusal/ 300+0 0 a b\n"
                                  "7 / 400+100 0 a b\n"
                                  "heap used 1100 54321\n"
                                  "1 gen1/induced 1000+190 54321\n"
                                  "1 gen2 background/induced 2000+0 0\n"
                                  "1 gen0/induced 2000+300 0\n"
                                  "1 background marking/induced 3000+40 0\n"
                                  "heap used 4030 54321\n"
                                  "1 gen2/induced 4000+50 54321\n";

struct listener {
    struct runtime_host host;
    struct buffer story;
    bool has_ended;
    uint64_t lost;
    struct error *error;
};

static void tell(struct runtime_host *host, const struct runtime_activity *activity)
{
    struct buffer *story = &((struct listener *)host)->story;
    const struct activity_record *record = &activity->record;
    buffer_add_format(story, "%" PRIu64 " %s/%s %" PRIu64 "+%" PRIu64 " %" PRIu64, record->kind,
                      record->name ? record->name : "", record->detail ? record->detail : "",
                      record->time, record->duration, record->bytes);
    for (size_t i = 0; i < activity->address_count; i++)
        buffer_add_format(story, " %" PRIx64, activity->addresses[i]);
    buffer_add_byte(story, '\n');
}

static void count(struct runtime_host *host, const struct counter_record *counter)
{
    buffer_add_format(&((struct listener *)host)->story, "%s %" PRIu64 " %" PRIu64 "\n",
                      counter->name, counter->time, counter->value);
}

static void listener_free(struct listener *listener)
{
    buffer_free(&listener->story);
    error_free(listener->error);
}

/* Feeds the stream in two parts, which meet at `cut`. */
static struct listener listen_to(const uint8_t *bytes, size_t cut, size_t size)
{
    struct listener listener = {.host = {.tell = tell, .count = count}};
    struct dotnet_events events;
    struct nettrace *reader = nettrace_new(dotnet_events_init(&events, &listener.host));
    listener.error = nettrace_feed(reader, bytes, cut);
    if (!listener.error)
        listener.error = nettrace_feed(reader, bytes + cut, size - cut);
    listener.has_ended = nettrace_has_ended(reader);
    listener.lost = nettrace_lost(reader);
    nettrace_free(reader);
    dotnet_events_free(&events);
    return listener;
}

static void a_stream_tells_the_same_wherever_it_is_divided(void **state)
{
    (void)state;
    CLEANUP(buffer_free) struct buffer stream = whole_stream();
    for (size_t cut = 0; cut <= stream.size; cut++) {
        CLEANUP(listener_free) struct listener heard = listen_to(stream.bytes, cut, stream.size);
        assert_ok(heard.error);
        assert_string_equal(buffer_text(&heard.story), whole_story);
        assert_true(heard.has_ended);
        assert_int_equal(heard.lost, 0);
    }
}

static void a_stream_that_is_cut_off_tells_a_true_part(void **state)
{
    (void)state;
    CLEANUP(buffer_free) struct buffer stream = whole_stream();
    for (size_t cut = 0; cut < stream.size; cut++) {
        CLEANUP(listener_free) struct listener heard = listen_to(stream.bytes, cut, cut);
        assert_ok(heard.error);
        assert_int_equal(strncmp(buffer_text(&heard.story), whole_story, heard.story.size), 0);
        assert_false(heard.has_ended);
    }
}

static void damage_is_refused_or_read_within_bounds(void **state)
{
    (void)state;
    CLEANUP(buffer_free) struct buffer stream = whole_stream();
    uint64_t seed = 5;
    unsigned refused = 0;
    for (int round = 0; round < 20000; round++) {
        AUTO_FREE uint8_t *bytes = bytes_copy(stream.bytes, stream.size);
        for (uint64_t hits = 1 + random_below(&seed, 4); hits; hits--)
            bytes[random_below(&seed, stream.size)] = round % 2 ? 0xff : random_next(&seed);
        CLEANUP(listener_free)
        struct listener heard = listen_to(bytes, random_below(&seed, stream.size), stream.size);
        refused += heard.error != NULL;
        assert_in_range(heard.story.size, 0, 8 * stream.size);
    }
    assert_in_range(refused, 2000, 18000);
}

static void dropped_events_are_counted_and_a_reused_thread_id_drops_none(void **state)
{
    (void)state;
    struct writer writer = begin_stream(4);
    writer.sequences[1] = 2;
    add_event(&writer, WAITED, 1, 1);
    writer.sequences[1] += 30;
    add_event(&writer, WAITED, 1, 2);
    writer.sequences[1] += 400;
    add_event(&writer, WAITED, 2, 3);
    add_event(&writer, WAITED, 2, 4);
    writer.sequences[2] = 0;
    add_event(&writer, WAITED, 2, 5);
    CLEANUP(buffer_free) struct buffer stream = end_stream(&writer);
    CLEANUP(listener_free) struct listener heard = listen_to(stream.bytes, 0, stream.size);
    assert_int_equal(heard.lost, 432);
}

static void a_newer_format_is_refused_by_its_number(void **state)
{
    (void)state;
    struct writer writer = begin_stream(9);
    CLEANUP(buffer_free) struct buffer stream = end_stream(&writer);
    CLEANUP(listener_free) struct listener heard = listen_to(stream.bytes, 0, stream.size);
    assert_non_null(strstr(heard.error ? heard.error->cause : "", "version 9"));
}

static void text_becomes_valid_utf8(void **state)
{
    (void)state;
    static const uint16_t units[] = {'a', 0xe9, 0x20ac, 0xd83d, 0xde00, 0xd83d, 'b', 0xde00, 0};
    struct cursor in = cursor_over(units, sizeof units);
    CLEANUP(buffer_free) struct buffer text = {0};
    assert_string_equal(nettrace_text(&in, &text), "a\u00e9\u20ac\U0001f600\ufffdb\ufffd");
    assert_false(in.failed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_tells_the_same_wherever_it_is_divided),
        cmocka_unit_test(a_stream_that_is_cut_off_tells_a_true_part),
        cmocka_unit_test(damage_is_refused_or_read_within_bounds),
        cmocka_unit_test(dropped_events_are_counted_and_a_reused_thread_id_drops_none),
        cmocka_unit_test(a_newer_format_is_refused_by_its_number),
        cmocka_unit_test(text_becomes_valid_utf8),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
