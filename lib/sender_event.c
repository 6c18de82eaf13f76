#include "sender_event.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "sender_guard.h"
#include "sender_ring.h"

#define PAGE_BYTES 4096
/* The first thread's stack may have no limit, and other memory may then lie within its bounds. */
#define SURE_STACK_DEPTH (UINT32_C(1) << 26)

#define NANOSECONDS_BETWEEN_LOOKS 100000
#define LOOKS_BETWEEN_KNOCKS 20
#define NANOSECONDS_TO_WAIT UINT64_C(5000000000)
#define LOOKS_BETWEEN_KNOCKS_FOR_ROOM 200
#define NANOSECONDS_TO_WAIT_FOR_ROOM UINT64_C(3000000000)

struct this_thread {
    uint32_t turn; /* at the lanes, from 1 */
    uint32_t tid;
    uint64_t ring_time; /* of the ring that `tid` was asked for: after a fork, that is another */
    uintptr_t stack_bottom;
    uintptr_t stack_top;
};

static __thread struct this_thread this_thread __attribute__((tls_model("initial-exec")));
static _Atomic uint32_t turns;

static enum sender_lane lane_of_thread(void)
{
    if (!this_thread.turn)
        this_thread.turn = atomic_fetch_add(&turns, 1) + 1;
    return SENDER_LANE_FIRST_EVENTS + this_thread.turn % SENDER_EVENT_LANES;
}

static uint32_t tid_for(const struct channel_header *ring)
{
    if (this_thread.ring_time != ring->start_time) {
        this_thread.tid = syscall(SYS_gettid);
        this_thread.ring_time = ring->start_time;
    }
    return this_thread.tid;
}

void sender_event_find_stack(void)
{
    this_thread.stack_bottom = this_thread.stack_top = 1;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    void *bottom = NULL;
    size_t size = 0;
    if (pthread_attr_getstack(&attributes, &bottom, &size) == 0) {
        uintptr_t top = (uintptr_t)bottom + size;
        this_thread.stack_bottom = top - (size < SURE_STACK_DEPTH ? size : SURE_STACK_DEPTH);
        this_thread.stack_top = top;
    }
    pthread_attr_destroy(&attributes);
}

/* For a stack whose end we do not know, as a coroutine's: the kernel tries a byte of each page. */
static size_t readable_size(uintptr_t start)
{
    char bytes[CHANNEL_STACK_LIMIT / PAGE_BYTES - 1];
    struct iovec pages[sizeof bytes];
    size_t first = PAGE_BYTES - start % PAGE_BYTES;
    for (size_t i = 0; i < sizeof bytes; i++)
        /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        pages[i] = (struct iovec){(void *)(start + first + i * PAGE_BYTES), 1};
    long count = syscall(SYS_process_vm_readv, getpid(), &(struct iovec){bytes, sizeof bytes}, 1UL,
                         pages, sizeof bytes, 0UL);
    return first + (count > 0 ? (size_t)count * PAGE_BYTES : 0);
}

static size_t stack_bytes_from(uintptr_t start)
{
    int saved_errno = errno;
    if (!this_thread.stack_top)
        sender_event_find_stack();
    bool is_own = start >= this_thread.stack_bottom && start < this_thread.stack_top;
    size_t size = is_own ? this_thread.stack_top - start : readable_size(start);
    errno = saved_errno;
    return size < CHANNEL_STACK_LIMIT ? size - size % CHANNEL_ALIGNMENT : CHANNEL_STACK_LIMIT;
}

static void nap(void)
{
    struct sender_guard guard = sender_guard_begin();
    nanosleep(&(struct timespec){.tv_nsec = NANOSECONDS_BETWEEN_LOOKS}, NULL);
    sender_guard_end(guard);
}

/* Once one wait was in vain, no sender waits again until the recorder has moved. */
static bool await_release(struct sender *sender, struct channel_header *ring, uint64_t released)
{
    uint64_t deadline = sender_now() + NANOSECONDS_TO_WAIT_FOR_ROOM;
    for (unsigned looks = 0; atomic_load(&ring->released) == released; looks++) {
        if (atomic_load(&ring->stalled_at) == released + 1 ||
            (looks % LOOKS_BETWEEN_KNOCKS_FOR_ROOM == 0 && !sender_link_knock(sender)))
            return false;
        if (sender_now() > deadline)
            atomic_store(&ring->stalled_at, released + 1);
        nap();
    }
    return sender_link_ring(sender, SENDER_LANE_ACTIVITY) == ring;
}

void *sender_event_reserve(struct sender *sender, struct sender_event *event, void **body)
{
    enum sender_lane lane = event->is_activity  ? SENDER_LANE_ACTIVITY
                            : event->is_control ? SENDER_LANE_CONTROL
                                                : lane_of_thread();
    struct channel_header *ring = sender_link_ring(sender, lane);
    if (!ring)
        return NULL;
    const struct channel_stack *stack = event->registers;
    uintptr_t stack_start = stack && stack->known ? stack->registers[SENDER_SP] : 0;
    size_t stack_size = stack_start ? sizeof *stack + stack_bytes_from(stack_start) : 0;
    struct channel_event *head;
    uint64_t released;
    do {
        event->time = sender_now();
        released = event->is_patient ? atomic_load(&ring->released) : 0;
        head = *body = sender_ring_reserve(ring, lane, sizeof *head + stack_size + event->size,
                                           sender_lane_capacity(lane));
    } while (!head && event->is_patient && await_release(sender, ring, released));

    if (!head) {
        atomic_fetch_add(&ring->dropped, 1);
        sender_link_suspect(sender, event->time);
        return NULL;
    }
    *head = (struct channel_event){event->time, tid_for(ring), stack_size};
    char *rest = (char *)(head + 1);
    if (stack_size)
        sender_stack_copy(mempcpy(rest, stack, sizeof *stack), stack_start,
                          stack_size - sizeof *stack);
    return rest + stack_size;
}

int sender_event_await(struct sender *sender, bool *save_failed)
{
    struct channel_header *ring = sender_link_ring(sender, SENDER_LANE_CONTROL);
    if (!ring)
        return ENOTCONN;
    uint64_t position = atomic_load(&ring->reserved);
    uint64_t deadline = sender_now() + NANOSECONDS_TO_WAIT;
    for (unsigned looks = 0; atomic_load(&ring->heeded) < position; looks++) {
        if (sender_link_ring(sender, SENDER_LANE_CONTROL) != ring ||
            (looks % LOOKS_BETWEEN_KNOCKS == 0 && !sender_link_knock(sender)))
            return ENOTCONN;
        if (sender_now() > deadline)
            return ETIMEDOUT;
        nap();
    }
    *save_failed = atomic_load(&ring->save_failed);
    return 0;
}
