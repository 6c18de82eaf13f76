#include "sender_link.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "sender_guard.h"
#include "sender_socket.h"

#define NANOSECONDS_BETWEEN_KNOCKS UINT64_C(200000000)

struct lane {
    struct channel_header *_Atomic ring;
    struct channel_header *_Atomic spare; /* the place of the ring before, for the one after */
};

/* In a page of its own, which the kernel clears in a forked child. */
struct sender_link {
    struct lane lanes[SENDER_LANE_COUNT];
    _Atomic uint64_t refused; /* the invitation whose recorder has gone */
    _Atomic uint64_t knock_time;
};

struct recorder_names {
    char text[CHANNEL_RECORDER_SIZE];
};

/* Never 0, which is that of a ring that was given up. */
static uint64_t invitation_of(const struct sender *sender)
{
    return 1 + (uint64_t)(sender->anchor ? atomic_load(&sender->anchor->invitation) : 0);
}

static struct recorder_names names_of(const struct sender *sender)
{
    struct recorder_names names = {0};
    const char *text = sender->anchor ? sender->anchor->recorder : secure_getenv(CHANNEL_VARIABLE);
    if (text)
        memcpy(names.text, text, strnlen(text, sizeof names.text - 1));
    return names;
}

static struct sender_link *link_get(struct sender *sender)
{
    struct sender_link *link = atomic_load(&sender->link);
    if (link)
        return link;
    struct sender_link *made =
        mmap(NULL, sizeof *made, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (made == MAP_FAILED)
        return NULL;
    if (madvise(made, sizeof *made, MADV_WIPEONFORK) == 0 &&
        atomic_compare_exchange_strong(&sender->link, &link, made))
        return made;
    munmap(made, sizeof *made);
    return link;
}

static size_t ring_size(enum sender_lane lane)
{
    return CHANNEL_HEADER_SIZE + sender_lane_capacity(lane);
}

static int memory_create(size_t size)
{
    /* Growing a file past this limit raises SIGXFSZ, even one in memory. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < size)
        return -1;
    int memory = memfd_create("jitsight", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (memory < 0)
        return -1;
    if (ftruncate(memory, (off_t)size) == 0 &&
        fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        return memory;
    close(memory);
    return -1;
}

/* At `place`, unless that is NULL. A forked child does not get it. NULL on failure. */
static struct channel_header *ring_map(void *place, enum sender_lane lane, int flags, int memory)
{
    void *ring = mmap(place, ring_size(lane), PROT_READ | PROT_WRITE,
                      flags | (place ? MAP_FIXED : 0), memory, 0);
    if (ring == MAP_FAILED)
        return NULL;
    madvise(ring, ring_size(lane), MADV_DONTFORK);
    return ring;
}

/* Frees the memory but keeps the addresses, since another thread may still be writing there. */
static void ring_give_up(struct channel_header *ring, enum sender_lane lane)
{
    ring_map(ring, lane, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
}

/* Threads that race each make a ring, so that none waits. Only the first ring is handed over. */
static bool ring_publish(struct sender_link *link, enum sender_lane lane, uint64_t invitation,
                         int connection, int memory)
{
    struct lane *rings = &link->lanes[lane];
    struct channel_header *old = atomic_load(&rings->ring);
    if (old && old->invitation >= invitation)
        return true;
    struct channel_header *ring =
        ring_map(atomic_exchange(&rings->spare, NULL), lane, MAP_SHARED, memory);
    if (!ring)
        return false;
    ring->magic = CHANNEL_MAGIC;
    ring->start_time = sender_now();
    ring->invitation = invitation;
    ring->kind = lane == SENDER_LANE_CODE       ? CHANNEL_FOR_CODE
                 : lane == SENDER_LANE_CONTROL  ? CHANNEL_FOR_CONTROL
                 : lane == SENDER_LANE_ACTIVITY ? CHANNEL_FOR_ACTIVITY
                                                : CHANNEL_FOR_EVENTS;
    bool is_first = atomic_compare_exchange_strong(&rings->ring, &old, ring);
    struct channel_header *unused = is_first ? old : ring;
    if (unused) {
        ring_give_up(unused, lane);
        atomic_store(&rings->spare, unused);
    }
    return !is_first || sender_socket_hand_over(connection, memory);
}

static bool lane_connect(struct sender *sender, struct sender_link *link, enum sender_lane lane,
                         uint64_t invitation)
{
    int connection = sender_socket_connect(names_of(sender).text);
    if (connection < 0)
        return false;
    int memory = memory_create(ring_size(lane));
    bool connected = memory >= 0 && ring_publish(link, lane, invitation, connection, memory);
    if (memory >= 0)
        close(memory);
    close(connection);
    return connected;
}

static void link_leave(struct sender *sender, struct sender_link *link, uint64_t invitation)
{
    atomic_store(&link->refused, invitation);
    for (enum sender_lane lane = 0; lane < SENDER_LANE_COUNT; lane++) {
        struct channel_header *ring = atomic_load(&link->lanes[lane].ring);
        if (ring && ring->invitation == invitation)
            ring_give_up(ring, lane);
    }
    if (!sender->anchor)
        return;
    atomic_store(&sender->anchor->active, 0);
    /* The next recorder may have come meanwhile. */
    if (invitation_of(sender) != invitation)
        atomic_store(&sender->anchor->active, 1);
}

static struct channel_header *ring_of(struct sender_link *link, enum sender_lane lane,
                                      uint64_t invitation)
{
    struct channel_header *ring = link ? atomic_load(&link->lanes[lane].ring) : NULL;
    return ring && ring->invitation == invitation ? ring : NULL;
}

static __attribute__((noinline)) struct channel_header *
ring_renew(struct sender *sender, enum sender_lane lane, uint64_t invitation)
{
    struct sender_link *link = link_get(sender);
    if (!link || atomic_load(&link->refused) == invitation)
        return NULL;
    struct channel_header *ring = ring_of(link, lane, invitation);
    if (ring ? atomic_load(&ring->closed) : !lane_connect(sender, link, lane, invitation))
        link_leave(sender, link, invitation);
    return ring_of(link, lane, invitation);
}

struct channel_header *sender_link_ring(struct sender *sender, enum sender_lane lane)
{
    uint64_t invitation = invitation_of(sender);
    struct channel_header *ring = ring_of(atomic_load(&sender->link), lane, invitation);
    if (ring && !atomic_load(&ring->closed))
        return ring;
    struct sender_guard guard = sender_guard_begin();
    ring = ring_renew(sender, lane, invitation);
    sender_guard_end(guard);
    return ring;
}

bool sender_link_knock(struct sender *sender)
{
    struct sender_guard guard = sender_guard_begin();
    uint64_t invitation = invitation_of(sender);
    bool is_there = sender_socket_knock(names_of(sender).text);
    struct sender_link *link = is_there ? NULL : link_get(sender);
    if (link)
        link_leave(sender, link, invitation);
    sender_guard_end(guard);
    return is_there;
}

void sender_link_suspect(struct sender *sender, uint64_t now)
{
    struct sender_link *link = atomic_load(&sender->link);
    uint64_t due = atomic_load(&link->knock_time);
    if (now >= due &&
        atomic_compare_exchange_strong(&link->knock_time, &due, now + NANOSECONDS_BETWEEN_KNOCKS))
        sender_link_knock(sender);
}
