#include "sender.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "sender_socket.h"

#define CAPACITY (UINT32_C(1) << 23)
#define RING_SIZE (CHANNEL_HEADER_SIZE + CAPACITY)
#define NEARLY_EMPTY (CAPACITY / 8)
#define NANOSECONDS_PER_SECOND UINT64_C(1000000000)

/* In a page of its own, which the kernel clears in a forked child. */
struct sender_link {
    struct channel_header *_Atomic ring;
    atomic_bool failed;
};

uint64_t sender_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

/* NULL on failure. */
static void *map_with_advice(size_t size, int flags, int descriptor, int advice)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, flags, descriptor, 0);
    if (memory == MAP_FAILED)
        return NULL;
    if (madvise(memory, size, advice) == 0)
        return memory;
    munmap(memory, size);
    return NULL;
}

static struct sender_link *link_get(struct sender *sender)
{
    struct sender_link *link = atomic_load(&sender->link);
    if (link)
        return link;
    struct sender_link *made =
        map_with_advice(sizeof *made, MAP_PRIVATE | MAP_ANONYMOUS, -1, MADV_WIPEONFORK);
    if (!made || atomic_compare_exchange_strong(&sender->link, &link, made))
        return made;
    munmap(made, sizeof *made);
    return link;
}

static int memory_create(void)
{
    /* Growing a file past this limit raises SIGXFSZ, even one in memory. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < RING_SIZE)
        return -1;
    int memory = memfd_create("jitsight", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (memory < 0)
        return -1;
    if (ftruncate(memory, RING_SIZE) == 0 &&
        fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        return memory;
    close(memory);
    return -1;
}

/* Threads that race each make a ring, so that none waits. Only the first ring is handed over. */
static bool ring_publish(struct sender_link *link, int connection, int memory)
{
    struct channel_header *ring = map_with_advice(RING_SIZE, MAP_SHARED, memory, MADV_DONTFORK);
    if (!ring)
        return false;
    ring->magic = CHANNEL_MAGIC;
    ring->start_time = sender_now();
    struct channel_header *none = NULL;
    if (atomic_compare_exchange_strong(&link->ring, &none, ring))
        return sender_socket_hand_over(connection, memory);
    munmap(ring, RING_SIZE);
    return true;
}

static void link_connect(struct sender_link *link)
{
    int connection = sender_socket_connect();
    int memory = connection < 0 ? -1 : memory_create();
    if (memory < 0 || !ring_publish(link, connection, memory))
        atomic_store(&link->failed, true);
    if (memory >= 0)
        close(memory);
    if (connection >= 0)
        close(connection);
}

static struct channel_header *ring_get(struct sender *sender)
{
    struct sender_link *link = atomic_load(&sender->link);
    if (!link || !(atomic_load(&link->ring) || atomic_load(&link->failed))) {
        int saved_errno = errno;
        link = link_get(sender);
        if (link)
            link_connect(link);
        errno = saved_errno;
    }
    return link ? atomic_load(&link->ring) : NULL;
}

bool sender_connect(struct sender *sender)
{
    return ring_get(sender) && !atomic_load(&atomic_load(&sender->link)->failed);
}

static struct channel_message *message_start(struct channel_header *ring, uint64_t position,
                                             uint32_t size)
{
    struct channel_message *message =
        (struct channel_message *)((char *)ring + CHANNEL_HEADER_SIZE + position % CAPACITY);
    atomic_store_explicit(&message->size, size, memory_order_relaxed);
    return message;
}

static void *ring_reserve(struct channel_header *ring, uint32_t size, uint32_t limit)
{
    uint64_t position = atomic_load(&ring->reserved);
    uint32_t padding = 0;
    do {
        uint32_t to_end = CAPACITY - position % CAPACITY;
        padding = size > to_end ? to_end : 0;
        if (position + padding + size > atomic_load(&ring->released) + limit)
            return NULL;
    } while (!atomic_compare_exchange_weak(&ring->reserved, &position, position + padding + size));
    if (padding)
        sender_commit(message_start(ring, position, padding) + 1, CHANNEL_PADDING);
    return message_start(ring, position + padding, size) + 1;
}

static void ring_count_drop(struct channel_header *ring)
{
    uint64_t now = sender_now();
    uint64_t none = 0;
    atomic_compare_exchange_strong(&ring->first_drop_time, &none, now);
    atomic_store(&ring->last_drop_time, now);
    atomic_fetch_add(&ring->dropped, 1);
}

void *sender_reserve(struct sender *sender, size_t size, enum sender_need need)
{
    struct channel_header *ring = ring_get(sender);
    if (!ring)
        return NULL;
    void *body = NULL;
    if (size < CAPACITY) {
        size_t whole = sizeof(struct channel_message) + size + -size % CHANNEL_ALIGNMENT;
        body = ring_reserve(ring, whole, need == SENDER_VITAL ? CAPACITY : CAPACITY / 2);
    }
    if (!body && need == SENDER_VITAL)
        ring_count_drop(ring);
    return body;
}

bool sender_has_recovered(struct sender *sender, uint64_t *drops_seen)
{
    struct channel_header *ring = ring_get(sender);
    uint64_t dropped = ring ? atomic_load(&ring->dropped) : *drops_seen;
    if (dropped == *drops_seen ||
        atomic_load(&ring->reserved) > atomic_load(&ring->released) + NEARLY_EMPTY)
        return false;
    *drops_seen = dropped;
    return true;
}

void sender_commit(void *body, enum channel_type type)
{
    struct channel_message *message = (struct channel_message *)body - 1;
    atomic_store_explicit(&message->type, type, memory_order_release);
}
