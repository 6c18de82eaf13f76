#include "allocator.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

#include "watch.h"

#define FIND_NEXT(name) allocator.name = (__typeof__(allocator.name))dlsym(RTLD_NEXT, #name)

struct allocator allocator;

static const void *library_of(const void *address)
{
    Dl_info found;
    return address && dladdr(address, &found) ? found.dli_fbase : NULL;
}

bool allocator_owns(const void *function)
{
    return function && library_of(function) == library_of((const void *)allocator.malloc);
}

bool allocator_is_wrapper(const void *function)
{
    return library_of(function) == library_of(&allocator);
}

void *allocator_overriding(const char *name)
{
    void *first = dlsym(RTLD_DEFAULT, name);
    Dl_info found;
    const ElfW(Sym) *symbol = NULL;
    if (!first || allocator_is_wrapper(first) ||
        !dladdr1(first, &found, (void **)&symbol, RTLD_DL_SYMENT))
        return NULL;
    /* A program at a fixed address may stand in for a function with an entry of its PLT. */
    return symbol && symbol->st_shndx == SHN_UNDEF ? NULL : first;
}

static enum allocator_sight find_sight(void)
{
    if (allocator_overriding("malloc") || allocator_overriding("free"))
        return ALLOCATOR_IN_FRONT;
    bool is_sanitizer = allocator_owns(dlsym(RTLD_NEXT, "__sanitizer_get_allocated_size"));
    return is_sanitizer ? ALLOCATOR_SANITIZER : ALLOCATOR_SEEN;
}

bool allocator_find(void)
{
    static _Atomic bool is_sought;
    if (atomic_exchange(&is_sought, true))
        return false;
    int saved_errno = errno;
    FIND_NEXT(malloc);
    FIND_NEXT(calloc);
    FIND_NEXT(realloc);
    FIND_NEXT(reallocarray);
    FIND_NEXT(free);
    FIND_NEXT(posix_memalign);
    FIND_NEXT(aligned_alloc);
    FIND_NEXT(memalign);
    FIND_NEXT(valloc);
    FIND_NEXT(pvalloc);
    void *usable_size = dlsym(RTLD_NEXT, "malloc_usable_size");
    if (allocator_owns(usable_size))
        allocator.usable_size = (size_t(*)(void *))usable_size;
    allocator.owns_valloc = allocator_owns((const void *)allocator.valloc);
    allocator.owns_pvalloc = allocator_owns((const void *)allocator.pvalloc);
    allocator.sight = find_sight();
    dlerror();
    atomic_store(&watch_is_on, allocator.sight == ALLOCATOR_SEEN);
    atomic_store(&allocator.is_found, true);
    errno = saved_errno;
    return true;
}
