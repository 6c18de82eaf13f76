/*
 * What happens for every block. The inline part touches only the thread's own state.
 *
 * A thread's requests are laid end to end and cut into stretches of report_interval bytes. One
 * byte of each is chosen at random, and the block that holds it stands for the whole stretch. A
 * block as large as a stretch stays out of this, and stands for itself. So sums have no bias.
 */
#pragma once

#include "allocator.h"
#include "report.h"

struct watch_thread {
    uint64_t until_choice; /* how many bytes up to and with the next chosen one; 0 at first */
    uint64_t after_choice; /* how many follow it in its stretch */
    uint64_t random;       /* 0 at first */
    int64_t growth;        /* of the bytes in use, not yet in the total */
    int64_t growth_limit;  /* either way; 0 at first, and once the thread is ending */
    const void *last_block;
    bool is_known;
    bool is_in_allocator; /* which may call its own functions through ours */
    bool is_quiet;        /* blocks are counted, but nothing is sampled or sent */
};

extern _Thread_local struct watch_thread watch_thread
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/* Off before the allocator is found, and for good once nobody listens. */
extern _Atomic bool watch_is_on __attribute__((visibility("hidden")));

void watch_settle(void);
void watch_choose(const void *block, size_t size, const char *function, const void *caller);
void watch_end_sample(const void *block);

/* True if this call of the allocator is the program's own and is watched. Then watch_leave. */
static inline bool watch_enter(void)
{
    if (!atomic_load_explicit(&watch_is_on, memory_order_relaxed) || watch_thread.is_in_allocator)
        return false;
    watch_thread.is_in_allocator = true;
    return true;
}

static inline void watch_leave(void)
{
    watch_thread.is_in_allocator = false;
}

static inline int64_t watch_size_of(void *block)
{
    return block && allocator.usable_size ? (int64_t)allocator.usable_size(block) : 0;
}

static inline void watch_grow(int64_t bytes)
{
    int64_t growth = watch_thread.growth += bytes;
    if (__builtin_expect(growth > watch_thread.growth_limit || -growth > watch_thread.growth_limit,
                         0))
        watch_settle();
}

/* After watch_leave. `caller` is the return address of the exported `function`. Returns `block`. */
static inline void *watch_birth(void *block, size_t size, const char *function, const void *caller)
{
    if (!block)
        return NULL;
    watch_grow(watch_size_of(block));
    uint64_t interval = atomic_load_explicit(&report_interval, memory_order_relaxed);
    if (__builtin_expect(size < watch_thread.until_choice && size < interval, 1))
        watch_thread.until_choice -= size;
    else
        watch_choose(block, size, function, caller);
    watch_thread.last_block = block;
    return block;
}

/* Before the allocator has it back, and can give its address to another thread. */
static inline int64_t watch_death(void *block)
{
    struct sampled *sampled = atomic_load_explicit(&report_sampled, memory_order_relaxed);
    if (block && sampled && sampled_may_hold(sampled, block))
        watch_end_sample(block);
    return watch_size_of(block);
}
