/* C's family of malloc. No header of libc's declares it here, since theirs differ by version. */
#include <errno.h>

#include "early.h"
#include "watch.h"

#define CALLER __builtin_return_address(0)

EXPORTED void *malloc(size_t size);
EXPORTED void *calloc(size_t count, size_t size);
EXPORTED void *realloc(void *block, size_t size);
EXPORTED void *reallocarray(void *block, size_t count, size_t size);
EXPORTED void free(void *block);
EXPORTED int posix_memalign(void **block, size_t alignment, size_t size);
EXPORTED void *aligned_alloc(size_t alignment, size_t size);
EXPORTED void *memalign(size_t alignment, size_t size);
EXPORTED void *valloc(size_t size);
EXPORTED void *pvalloc(size_t size);

/* The rest of an exported function whose `call` gives a new block of `size` bytes. */
#define RETURN_WATCHED(call, size)                        \
    do {                                                  \
        if (!watch_enter())                               \
            return call;                                  \
        void *made = call;                                \
        watch_leave();                                    \
        return watch_birth(made, size, __func__, CALLER); \
    } while (0)

/* Too large for any allocator, if it overflows. */
static size_t product_of(size_t count, size_t size)
{
    size_t product = 0;
    return __builtin_mul_overflow(count, size, &product) ? SIZE_MAX : product;
}

void *malloc(size_t size)
{
    if (!allocator_is_ready())
        return early_allocate(size);
    RETURN_WATCHED(allocator.malloc(size), size);
}

void *calloc(size_t count, size_t size)
{
    if (!allocator_is_ready())
        return early_allocate(product_of(count, size));
    RETURN_WATCHED(allocator.calloc(count, size), count * size);
}

void free(void *block)
{
    if (!block || early_holds(block) || !allocator_is_ready())
        return;
    if (!watch_enter()) {
        allocator.free(block);
        return;
    }
    int64_t size = watch_death(block);
    allocator.free(block);
    watch_leave();
    watch_grow(-size);
}

/* A block that is resized ends, and a new one begins. One that could not be is still in use. */
static void *finish_resize(int64_t old_size, void *made, size_t size, const char *function,
                           const void *caller)
{
    watch_leave();
    if (made)
        watch_thread.growth -= old_size;
    else if (!size)
        watch_grow(-old_size);
    return watch_birth(made, size, function, caller);
}

void *realloc(void *block, size_t size)
{
    if (!allocator_is_ready() || early_holds(block))
        return early_move(malloc(size), block, size);
    if (!watch_enter())
        return allocator.realloc(block, size);
    int64_t old_size = watch_death(block);
    return finish_resize(old_size, allocator.realloc(block, size), size, __func__, CALLER);
}

void *reallocarray(void *block, size_t count, size_t size)
{
    size_t whole = product_of(count, size);
    if (!allocator_is_ready() || early_holds(block))
        return early_move(malloc(whole), block, whole);
    if (whole == SIZE_MAX || !watch_enter())
        return allocator.reallocarray(block, count, size);
    int64_t old_size = watch_death(block);
    return finish_resize(old_size, allocator.reallocarray(block, count, size), whole, __func__,
                         CALLER);
}

int posix_memalign(void **block, size_t alignment, size_t size)
{
    if (!allocator_is_ready())
        return ENOMEM;
    if (!watch_enter())
        return allocator.posix_memalign(block, alignment, size);
    int failure = allocator.posix_memalign(block, alignment, size);
    watch_leave();
    if (!failure)
        watch_birth(*block, size, __func__, CALLER);
    return failure;
}

void *aligned_alloc(size_t alignment, size_t size)
{
    if (!allocator_is_ready())
        return NULL;
    RETURN_WATCHED(allocator.aligned_alloc(alignment, size), size);
}

void *memalign(size_t alignment, size_t size)
{
    if (!allocator_is_ready())
        return NULL;
    RETURN_WATCHED(allocator.memalign(alignment, size), size);
}

void *valloc(size_t size)
{
    if (!allocator_is_ready())
        return NULL;
    if (!allocator.owns_valloc)
        return allocator.valloc(size);
    RETURN_WATCHED(allocator.valloc(size), size);
}

void *pvalloc(size_t size)
{
    if (!allocator_is_ready())
        return NULL;
    if (!allocator.owns_pvalloc)
        return allocator.pvalloc(size);
    RETURN_WATCHED(allocator.pvalloc(size), size);
}
