#include "jit/channel_ring.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "jit/channel_message.h"

struct channel {
    pid_t pid;
    uint64_t start_time;
    enum channel_kind kind;
    struct channel_header *header;
    uint8_t *ring;
    uint64_t capacity;
    uint64_t released;       /* our own copy: the sender could change the header's */
    uint64_t sender_dropped; /* as of the last drain */
    uint64_t rejected;
    bool broken; /* nobody can tell where the next message starts */
    struct buffer copy;
};

/* A file that shrinks, or one of huge pages that run out, would kill us with SIGBUS. */
static bool memory_capacity(int memory, uint64_t *capacity)
{
    struct stat status;
    struct statfs file_system;
    int seals = fcntl(memory, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(memory, &status) != 0 ||
        fstatfs(memory, &file_system) != 0 || file_system.f_type != TMPFS_MAGIC)
        return false;
    *capacity = (uint64_t)status.st_size - CHANNEL_HEADER_SIZE;
    return *capacity >= CHANNEL_CAPACITY_LEAST && *capacity <= CHANNEL_CAPACITY_MOST &&
           (*capacity & (*capacity - 1)) == 0;
}

struct channel *channel_open(int memory, pid_t pid)
{
    uint64_t capacity = 0;
    if (!memory_capacity(memory, &capacity))
        return NULL;
    struct channel_header *header =
        mmap(NULL, CHANNEL_HEADER_SIZE + capacity, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    if (header == MAP_FAILED)
        return NULL;
    uint64_t start_time = header->start_time;
    uint64_t now = clock_now();
    struct channel *channel = allocate(sizeof *channel);
    *channel = (struct channel){
        .pid = pid,
        .start_time = MIN(start_time, now),
        .kind = header->kind,
        .header = header,
        .ring = (uint8_t *)header + CHANNEL_HEADER_SIZE,
        .capacity = capacity,
    };
    if (header->magic == CHANNEL_MAGIC && channel->kind <= CHANNEL_FOR_ACTIVITY)
        return channel;
    channel_close(channel);
    return NULL;
}

pid_t channel_pid(const struct channel *channel)
{
    return channel->pid;
}

uint64_t channel_start_time(const struct channel *channel)
{
    return channel->start_time;
}

enum channel_kind channel_kind(const struct channel *channel)
{
    return channel->kind;
}

static void unload_everything(const struct code_sink *sink, uint64_t time)
{
    struct code_event event = {.kind = CODE_UNLOADED, .time = time, .size = UINT64_MAX};
    sink->take(sink->context, &event);
}

/* A time beyond the present is nonsense, and would hold the ring up for ever. */
static bool is_later(struct cursor body, uint64_t time)
{
    uint64_t own = cursor_u64(&body);
    return own > time && own <= clock_now();
}

/*
 * An unfinished message holds back the release of space, but not the messages after it: its thread
 * may never run again. Nothing that was reserved before `end` can depend on it. False if nobody can
 * tell where the next message starts.
 */
static bool read_messages(struct channel *channel, uint64_t end, uint64_t time,
                          const struct message_sink *sink)
{
    for (uint64_t position = channel->released; position < end;) {
        uint64_t offset = position & (channel->capacity - 1);
        struct channel_message *message = (struct channel_message *)(channel->ring + offset);
        uint32_t type = atomic_load_explicit(&message->type, memory_order_acquire);
        uint32_t size = atomic_load_explicit(&message->size, memory_order_relaxed);
        if (size == 0 && type == CHANNEL_UNFINISHED)
            break;
        if (size == 0 || size % CHANNEL_ALIGNMENT || size > end - position ||
            size > channel->capacity - offset)
            return false;
        struct cursor body = cursor_over(message + 1, size - sizeof *message);
        if (type > CHANNEL_PADDING && is_later(body, time))
            break;
        if (type > CHANNEL_PADDING)
            sink->take(sink->context, type, body);
        if (type != CHANNEL_UNFINISHED) {
            atomic_store_explicit(&message->type, CHANNEL_PADDING, memory_order_relaxed);
            if (position == channel->released) {
                memset(channel->ring + offset, 0, size);
                channel->released += size;
            }
        }
        position += size;
    }
    return true;
}

static void drain(struct channel *channel, uint64_t time, const struct message_sink *sink)
{
    uint64_t end = atomic_load_explicit(&channel->header->reserved, memory_order_acquire);
    channel->broken =
        end - channel->released > channel->capacity || !read_messages(channel, end, time, sink);
    channel->rejected += channel->broken;
    atomic_store_explicit(&channel->header->released, channel->released, memory_order_release);
}

struct code_delivery {
    struct channel *channel;
    const struct code_sink *sink;
    uint64_t now;
};

static void deliver_code(void *context, uint32_t type, struct cursor body)
{
    struct code_delivery *delivery = context;
    struct buffer *copy = &delivery->channel->copy;
    delivery->now = delivery->now ? delivery->now : clock_now();
    copy->size = 0;
    buffer_add(copy, body.at, body.left);
    if (channel_message_deliver(type, cursor_over(copy->bytes, copy->size), delivery->now,
                                delivery->sink))
        return;
    delivery->channel->rejected++;
    unload_everything(delivery->sink, delivery->now);
}

/* Names are in doubt from the first drop on, and so is whatever got through before the last. */
static void report_drops(struct channel *channel, const struct code_sink *sink)
{
    uint64_t dropped = atomic_load(&channel->header->dropped);
    if (dropped == channel->sender_dropped)
        return;
    channel->sender_dropped = dropped;
    uint64_t first = atomic_exchange(&channel->header->first_drop_time, 0);
    uint64_t last = atomic_load(&channel->header->last_drop_time);
    uint64_t now = clock_now();
    if (first && first < MIN(last, now))
        unload_everything(sink, first);
    unload_everything(sink, MIN(last, now));
}

void channel_drain(struct channel *channel, const struct code_sink *sink)
{
    if (channel->broken)
        return;
    drain(channel, UINT64_MAX,
          &(struct message_sink){deliver_code, &(struct code_delivery){channel, sink, 0}});
    if (channel->broken)
        unload_everything(sink, clock_now());
    else
        report_drops(channel, sink);
}

void channel_drain_events(struct channel *channel, uint64_t time, const struct message_sink *sink)
{
    if (channel->broken)
        return;
    drain(channel, time, sink);
    uint64_t dropped = atomic_load(&channel->header->dropped);
    channel->sender_dropped = MAX(channel->sender_dropped, dropped);
}

uint64_t channel_backlog(const struct channel *channel)
{
    return atomic_load(&channel->header->reserved) - channel->released;
}

void channel_confirm(struct channel *channel, bool save_failed)
{
    atomic_store(&channel->header->save_failed, save_failed);
    atomic_store(&channel->header->heeded, channel->released);
}

bool channel_wish(struct channel *channel, enum wish wish)
{
    struct channel_header *header = channel->header;
    if (!(atomic_load(&header->heard_wishes) >> wish & 1))
        return false;
    atomic_fetch_add(&header->wishes[wish].wished, 1);
    atomic_fetch_add(&header->bell, 1);
    syscall(SYS_futex, &header->bell, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
    return true;
}

bool channel_has_open_wish(const struct channel *channel, enum wish wish)
{
    const struct channel_wish *counts = &channel->header->wishes[wish];
    return atomic_load(&counts->granted) != atomic_load(&counts->wished);
}

uint64_t channel_dropped(const struct channel *channel)
{
    return channel->sender_dropped + channel->rejected;
}

void channel_close(struct channel *channel)
{
    if (!channel)
        return;
    atomic_store(&channel->header->closed, true);
    munmap(channel->header, CHANNEL_HEADER_SIZE + channel->capacity);
    buffer_free(&channel->copy);
    free(channel);
}
