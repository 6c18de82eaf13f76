#include "testing.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "jit/channel_event.h"
#include "jit/channel_ring.h"
#include "sender_event.h"
#include "sender_link.h"
#include "sender_socket.h"

#define ADDRESS 0x10000
#define THREADS 4
#define MESSAGES_EACH 150000
#define RING_SIZE (CHANNEL_HEADER_SIZE + CHANNEL_CAPACITY_LEAST)

struct fixture {
    char directory[32];
    struct channel_listener *listener;
    struct sender sender;
    struct channel *channel;
    VECTOR(struct code_event) events;
};

static void set_variable(const char *value)
{
    assert_int_equal(setenv(CHANNEL_VARIABLE, value, true), 0);
}

static int set_up(void **state)
{
    struct fixture *fixture = *state = allocate_zeroed(1, sizeof *fixture);
    strcpy(fixture->directory, "/tmp/channel-test-XXXXXX");
    assert_non_null(mkdtemp(fixture->directory));
    assert_ok(channel_listener_open(fixture->directory, &fixture->listener));
    set_variable(strchr(channel_listener_variable(fixture->listener), '=') + 1);
    return 0;
}

static void forget_events(struct fixture *fixture)
{
    vector_each (event, &fixture->events)
        code_release(event->code);
    vector_free(&fixture->events);
}

static int tear_down(void **state)
{
    AUTO_FREE struct fixture *fixture = *state;
    forget_events(fixture);
    channel_close(fixture->channel);
    channel_listener_close(fixture->listener);
    return rmdir(fixture->directory);
}

static void keep_event(void *context, const struct code_event *event)
{
    struct fixture *fixture = context;
    vector_push(&fixture->events, *event);
}

static size_t drain(struct fixture *fixture)
{
    forget_events(fixture);
    if (!fixture->channel)
        fixture->channel = channel_listener_accept(fixture->listener);
    assert_non_null(fixture->channel);
    channel_drain(fixture->channel, &(struct code_sink){keep_event, fixture});
    return fixture->events.count;
}

static void assert_exits_well(pid_t child)
{
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static int sealed_ring(unsigned seals, size_t size)
{
    int memory = memfd_create("ring", MFD_ALLOW_SEALING);
    uint64_t magic = CHANNEL_MAGIC;
    assert_int_equal(ftruncate(memory, (off_t)size), 0);
    assert_int_equal(write(memory, &magic, sizeof magic), sizeof magic);
    assert_int_equal(fcntl(memory, F_ADD_SEALS, seals), 0);
    return memory;
}

static void code_arrives_as_it_was_sent(void **state)
{
    struct fixture *fixture = *state;
    const struct channel_line lines[] = {{0, 7}, {2, 9}};
    struct sender_code sent = {ADDRESS, 3, CHANNEL_CODE_EXISTING, "name!", 4, lines, 2, "abc"};
    sender_code_loaded(&fixture->sender, &sent);
    sender_code_moved(&fixture->sender, ADDRESS, ADDRESS + 64, CHANNEL_CODE_LINGERS);
    sender_code_unloaded(&fixture->sender, ADDRESS + 64, 3);

    struct pollfd ready = {channel_listener_descriptor(fixture->listener), POLLIN, 0};
    assert_int_equal(poll(&ready, 1, 0), 1);
    assert_int_equal(drain(fixture), 3);
    assert_int_equal(poll(&ready, 1, 0), 0);
    const struct code_event *events = fixture->events.items;
    assert_int_equal(events[0].flags, CODE_EVENT_EXISTING);
    assert_int_equal(events[0].tid, gettid());
    assert_true(events[0].time >= channel_start_time(fixture->channel));
    assert_string_equal(events[0].code->label, "name");
    assert_memory_equal(events[0].code->bytes, "abc", 3);
    assert_int_equal(code_line_at(events[0].code, 2)->line, 9);
    assert_int_equal(events[1].flags, CODE_EVENT_LINGERS);
    assert_int_equal(events[1].destination, ADDRESS + 64);
    assert_int_equal(events[2].kind, CODE_UNLOADED);
    assert_int_equal(events[2].size, 3);
    assert_int_equal(drain(fixture), 0);
}

static void forked_child_has_its_own_ring_which_outlives_it(void **state)
{
    struct fixture *fixture = *state;
    assert_true(sender_connect(&fixture->sender));
    pid_t child = fork();
    if (child == 0) {
        sender_code_unloaded(&fixture->sender, ADDRESS, 1);
        _exit(0);
    }
    assert_exits_well(child);
    assert_int_equal(drain(fixture), 0);
    channel_close(fixture->channel);
    fixture->channel = NULL;
    assert_int_equal(drain(fixture), 1);
    assert_int_equal(channel_pid(fixture->channel), child);
}

static void path_serves_where_the_abstract_name_is_out_of_reach(void **state)
{
    struct fixture *fixture = *state;
    set_variable(strchr(channel_listener_variable(fixture->listener), CHANNEL_PATH_SEPARATOR));
    sender_code_unloaded(&fixture->sender, ADDRESS, 1);
    assert_int_equal(drain(fixture), 1);
}

static void no_descriptor_stays_open_in_the_sender(void **state)
{
    struct fixture *fixture = *state;
    int first = dup(0);
    int second = dup(0);
    close(first);
    close(second);
    assert_true(sender_connect(&fixture->sender));
    assert_int_equal(fcntl(first, F_GETFD), -1);
    assert_int_equal(fcntl(second, F_GETFD), -1);
}

static void dead_recorder_is_harmless_and_errno_is_kept(void **state)
{
    struct fixture *fixture = *state;
    channel_listener_close(fixture->listener);
    fixture->listener = NULL;
    errno = EDOM;
    sender_code_unloaded(&fixture->sender, ADDRESS, 1);
    assert_false(sender_connect(&fixture->sender));
    assert_int_equal(errno, EDOM);
}

static void file_size_limit_raises_no_signal(void **state)
{
    struct fixture *fixture = *state;
    pid_t child = fork();
    if (child == 0)
        _exit(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0}) || sender_connect(&fixture->sender));
    assert_exits_well(child);
}

static void full_ring_sheds_bytes_then_drops_and_voids_all_names(void **state)
{
    static const uint8_t bytes[4000];
    const size_t count = 200000;
    struct fixture *fixture = *state;
    struct sender_code sent = {.address = ADDRESS, .size = sizeof bytes, .bytes = bytes};
    for (size_t index = 0; index < count; index++)
        sender_code_loaded(&fixture->sender, &sent);
    drain(fixture);

    size_t with_bytes = 0;
    size_t without = 0;
    vector_each (event, &fixture->events)
        if (event->code)
            *(event->code->bytes ? &with_bytes : &without) += 1;
    assert_true(with_bytes > 0 && without > with_bytes);
    assert_int_equal(with_bytes + without + channel_dropped(fixture->channel), count);
    assert_int_equal(vector_last(&fixture->events).size, UINT64_MAX);

    sender_code_loaded(&fixture->sender, &sent);
    assert_int_equal(drain(fixture), 1);
    assert_non_null(fixture->events.items[0].code->bytes);
}

static void unfinished_and_unknown_messages_hold_no_others_back(void **state)
{
    struct fixture *fixture = *state;
    struct channel_code_unloaded *slow =
        sender_reserve(&fixture->sender, sizeof *slow, SENDER_VITAL);
    sender_commit(sender_reserve(&fixture->sender, 5, SENDER_VITAL), (enum channel_type)999);
    sender_code_unloaded(&fixture->sender, ADDRESS, 1);
    assert_int_equal(drain(fixture), 1);
    *slow = (struct channel_code_unloaded){.size = 2};
    sender_commit(slow, CHANNEL_CODE_UNLOADED);
    assert_int_equal(drain(fixture), 1);
    assert_int_equal(fixture->events.items[0].size, 2);
    assert_int_equal(channel_dropped(fixture->channel), 0);
}

struct producer {
    pthread_t thread;
    struct sender *sender;
    uint64_t number;
};

static void *produce(void *argument)
{
    const struct producer *producer = argument;
    for (uint64_t sent = 0; sent < MESSAGES_EACH;) {
        struct channel_code_moved *moved =
            sender_reserve(producer->sender, sizeof *moved + sent % 50, SENDER_OPTIONAL);
        if (!moved) {
            sched_yield();
            continue;
        }
        *moved = (struct channel_code_moved){{.address = producer->number}, sent++};
        sender_commit(moved, CHANNEL_CODE_MOVED);
    }
    return NULL;
}

static void racing_threads_share_one_ring_and_keep_their_order(void **state)
{
    struct fixture *fixture = *state;
    struct producer producers[THREADS];
    uint64_t next[THREADS] = {0};
    for (size_t index = 0; index < THREADS; index++) {
        producers[index] = (struct producer){.sender = &fixture->sender, .number = index};
        pthread_create(&producers[index].thread, NULL, produce, &producers[index]);
    }
    while (!(fixture->channel = channel_listener_accept(fixture->listener)))
        sched_yield();
    for (size_t total = 0; total < (size_t)THREADS * MESSAGES_EACH; sched_yield()) {
        total += drain(fixture);
        vector_each (event, &fixture->events)
            assert_int_equal(event->destination, next[event->address]++);
    }
    for (size_t index = 0; index < THREADS; index++)
        pthread_join(producers[index].thread, NULL);
    assert_null(channel_listener_accept(fixture->listener));
}

static void ring_that_comes_after_the_connection_is_accepted(void **state)
{
    struct fixture *fixture = *state;
    AUTO_CLOSE int connection = sender_socket_connect(getenv(CHANNEL_VARIABLE));
    AUTO_CLOSE int memory = sealed_ring(F_SEAL_SHRINK, RING_SIZE);
    assert_null(channel_listener_accept(fixture->listener));
    assert_true(sender_socket_hand_over(connection, memory));
    assert_int_equal(drain(fixture), 0);
}

static void memory_that_could_shrink_or_has_an_odd_size_is_refused(void **state)
{
    (void)state;
    AUTO_CLOSE int unsealed = sealed_ring(F_SEAL_GROW, RING_SIZE);
    AUTO_CLOSE int odd = sealed_ring(F_SEAL_SHRINK, RING_SIZE + 8);
    AUTO_CLOSE int tiny = sealed_ring(F_SEAL_SHRINK, 8);
    assert_null(channel_open(unsealed, 1));
    assert_null(channel_open(odd, 1));
    assert_null(channel_open(tiny, 1));
}

static void garbage_in_a_ring_yields_only_sound_code(void **state)
{
    struct fixture *fixture = *state;
    uint64_t seed = 1;
    size_t loaded = 0;
    uint64_t rejected = 0;
    for (int round = 0; round < 2000; round++) {
        uint32_t words[RING_SIZE / sizeof(uint32_t)] = {0};
        uint32_t *message = words + CHANNEL_HEADER_SIZE / sizeof *words;
        for (size_t index = 2; index < 32; index++)
            message[index] = random_below(&seed, 8) ? random_below(&seed, 3) : random_next(&seed);
        message[0] = random_below(&seed, 8) ? 8 * random_below(&seed, 20) : random_next(&seed);
        message[1] = random_below(&seed, 6);
        struct channel_header header = {.magic = CHANNEL_MAGIC, .reserved = message[0]};
        memcpy(words, &header, sizeof header);
        AUTO_CLOSE int memory = sealed_ring(F_SEAL_SHRINK, RING_SIZE);
        assert_int_equal(pwrite(memory, words, sizeof words, 0), sizeof words);
        channel_close(fixture->channel);
        fixture->channel = channel_open(memory, 1);
        drain(fixture);
        rejected += channel_dropped(fixture->channel);
        vector_each (event, &fixture->events) {
            if (!event->code)
                continue;
            assert_in_range(event->code->size, 1, CODE_SIZE_LIMIT);
            loaded++;
        }
    }
    assert_true(loaded > 0 && rejected > 0);
}

static bool send_event(struct sender *sender, struct sender_event *event)
{
    void *body = NULL;
    if (!sender_event_reserve(sender, event, &body))
        return false;
    sender_commit(body, CHANNEL_MARKER);
    return true;
}

static void count_event(void *count, uint32_t type, struct cursor body)
{
    struct program_event event;
    assert_true(channel_event_read(type, body, &event));
    assert_int_equal(event.tid, gettid());
    ++*(size_t *)count;
}

static size_t drain_events(struct channel *channel, uint64_t time)
{
    size_t count = 0;
    channel_drain_events(channel, time, &(struct message_sink){count_event, &count});
    return count;
}

static void full_ring_of_events_is_counted_and_leaves_room_for_code(void **state)
{
    struct fixture *fixture = *state;
    const size_t count = 10000;
    for (size_t index = 0; index < count; index++)
        send_event(&fixture->sender, &(struct sender_event){.size = 1000});
    assert_true(send_event(&fixture->sender, &(struct sender_event){.is_control = true}));
    struct channel *events = channel_listener_accept(fixture->listener);
    struct channel *control = channel_listener_accept(fixture->listener);
    size_t arrived = drain_events(events, clock_now());
    assert_in_range(arrived, 1, count - 1);
    assert_int_equal(arrived + channel_dropped(events), count);
    assert_int_equal(channel_kind(control), CHANNEL_FOR_CONTROL);

    sender_code_loaded(&fixture->sender,
                       &(struct sender_code){.address = ADDRESS, .size = 3, .bytes = "abc"});
    assert_int_equal(drain(fixture), 1);
    assert_non_null(fixture->events.items[0].code->bytes);
    channel_close(events);
    channel_close(control);
}

static void event_after_the_round_waits_for_the_next(void **state)
{
    struct fixture *fixture = *state;
    struct sender_event event = {0};
    assert_true(send_event(&fixture->sender, &event));
    fixture->channel = channel_listener_accept(fixture->listener);
    assert_int_equal(drain_events(fixture->channel, event.time - 1), 0);
    assert_int_equal(drain_events(fixture->channel, event.time), 1);
}

static void sender_follows_the_recorders_of_its_anchor(void **state)
{
    struct fixture *fixture = *state;
    AUTO_FREE struct channel_anchor *anchor = fixture->sender.anchor =
        aligned_alloc(alignof(struct channel_anchor), sizeof *anchor);
    memset(anchor, 0, sizeof *anchor);
    snprintf(anchor->recorder, sizeof anchor->recorder, "%s", getenv(CHANNEL_VARIABLE));
    for (int turn = 0; turn < 4; turn++) {
        anchor->invitation++;
        anchor->active = 1;
        sender_code_unloaded(&fixture->sender, ADDRESS, 1);
        assert_int_equal(drain(fixture), 1);
        channel_close(fixture->channel);
        fixture->channel = NULL;
        assert_false(sender_connect(&fixture->sender));
        assert_false(anchor->active);
    }
}

static void garbage_in_an_event_yields_only_sound_stacks(void **state)
{
    (void)state;
    uint64_t seed = 1;
    size_t sound = 0;
    for (int round = 0; round < 20000; round++) {
        uint32_t words[64];
        for (size_t index = 0; index < COUNT_OF(words); index++)
            words[index] = random_below(&seed, 2) ? 4 * random_below(&seed, 3) : random_next(&seed);
        words[3] = random_below(&seed, sizeof words);
        struct cursor body = cursor_over(words, random_below(&seed, sizeof words));
        struct program_event event;
        struct event_stack stack;
        if (!channel_event_read(CHANNEL_MARKER, body, &event) ||
            !channel_event_stack(&event, &stack))
            continue;
        assert_true(stack.bytes.at + stack.bytes.left <= body.at + body.left);
        assert_true(registers_has(&stack.registers, X86_SP));
        sound++;
    }
    assert_true(sound > 0);
}

static void *send_with_cancellation_pending(void *sender)
{
    pthread_cancel(pthread_self());
    sender_code_unloaded(sender, ADDRESS, 1);
    bool is_there = sender_link_knock(sender);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL);
    return is_there ? sender : NULL;
}

static void sending_is_no_point_of_cancellation(void **state)
{
    struct fixture *fixture = *state;
    pthread_t thread;
    void *result = NULL;
    assert_int_equal(
        pthread_create(&thread, NULL, send_with_cancellation_pending, &fixture->sender), 0);
    pthread_join(thread, &result);
    assert_ptr_equal(result, &fixture->sender);
    assert_int_equal(drain(fixture), 1);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(code_arrives_as_it_was_sent),
        TEST(forked_child_has_its_own_ring_which_outlives_it),
        TEST(path_serves_where_the_abstract_name_is_out_of_reach),
        TEST(no_descriptor_stays_open_in_the_sender),
        TEST(dead_recorder_is_harmless_and_errno_is_kept),
        TEST(sending_is_no_point_of_cancellation),
        TEST(file_size_limit_raises_no_signal),
        TEST(full_ring_sheds_bytes_then_drops_and_voids_all_names),
        TEST(unfinished_and_unknown_messages_hold_no_others_back),
        TEST(racing_threads_share_one_ring_and_keep_their_order),
        TEST(ring_that_comes_after_the_connection_is_accepted),
        TEST(memory_that_could_shrink_or_has_an_odd_size_is_refused),
        TEST(garbage_in_a_ring_yields_only_sound_code),
        TEST(full_ring_of_events_is_counted_and_leaves_room_for_code),
        TEST(event_after_the_round_waits_for_the_next),
        TEST(sender_follows_the_recorders_of_its_anchor),
        TEST(garbage_in_an_event_yields_only_sound_stacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
