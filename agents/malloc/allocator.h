/* The allocator that the program would use without us: the next one in the order of look-up. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#define EXPORTED __attribute__((visibility("default")))

enum allocator_sight {
    ALLOCATOR_SEEN,
    ALLOCATOR_IN_FRONT,  /* the program's own malloc comes before ours */
    ALLOCATOR_SANITIZER, /* it cannot be asked about blocks while it starts */
};

struct allocator {
    _Atomic bool is_found;
    enum allocator_sight sight;
    void *(*malloc)(size_t size);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *block, size_t size);
    void *(*reallocarray)(void *block, size_t count, size_t size);
    void (*free)(void *block);
    int (*posix_memalign)(void **block, size_t alignment, size_t size);
    void *(*aligned_alloc)(size_t alignment, size_t size);
    void *(*memalign)(size_t alignment, size_t size);
    void *(*valloc)(size_t size);
    void *(*pvalloc)(size_t size);
    size_t (*usable_size)(void *block); /* NULL unless it is the allocator's own */
    bool owns_valloc;
    bool owns_pvalloc;
};

/* malloc has no context, so this is global. It is set once, before the program has threads. */
extern struct allocator allocator __attribute__((visibility("hidden")));

bool allocator_find(void);

/* False only within the search itself, since dlsym may allocate. */
static inline bool allocator_is_ready(void)
{
    return __builtin_expect(atomic_load_explicit(&allocator.is_found, memory_order_acquire), 1) ||
           allocator_find();
}

/* Whether it is from malloc's library. What an allocator lacks comes from libc, and is another's.
 */
bool allocator_owns(const void *function);

/* Whether it is one of ours. */
bool allocator_is_wrapper(const void *function);

/* The definition that the program uses in place of ours, or NULL. */
void *allocator_overriding(const char *name);

/* Leaves nothing of our failed look-ups for the program's dlerror. */
void allocator_forget_error(void);
