#include "allocator.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

#include "watch.h"

#define FIRST_VERSION "GLIBC_2.2.5"
#define FIND_NEXT(name, version) \
    allocator.name = (__typeof__(allocator.name))find_next(#name, version, libc)

struct allocator allocator;

static const void *library_of(const void *address)
{
    Dl_info found;
    return address && dladdr(address, &found) ? found.dli_fbase : NULL;
}

/* glibc's libc_malloc_debug.so hides its functions from any look-up that names no version. */
static void *find_next(const char *name, const char *version, const void *libc)
{
    void *next = dlsym(RTLD_NEXT, name);
    void *versioned = library_of(next) == libc ? dlvsym(RTLD_NEXT, name, version) : NULL;
    return versioned ? versioned : next;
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

/*
 * A look-up that succeeds does it. dlerror would translate the message, and so spoil the locks that
 * setlocale and bindtextdomain hold while they allocate.
 */
void allocator_forget_error(void)
{
    (void)dlsym(RTLD_NEXT, "malloc");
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
    const void *libc = library_of(dlsym(RTLD_NEXT, "gnu_get_libc_version"));
    FIND_NEXT(malloc, FIRST_VERSION);
    FIND_NEXT(calloc, FIRST_VERSION);
    FIND_NEXT(realloc, FIRST_VERSION);
    FIND_NEXT(reallocarray, "GLIBC_2.26");
    FIND_NEXT(free, FIRST_VERSION);
    FIND_NEXT(posix_memalign, FIRST_VERSION);
    FIND_NEXT(aligned_alloc, "GLIBC_2.16");
    FIND_NEXT(memalign, FIRST_VERSION);
    FIND_NEXT(valloc, FIRST_VERSION);
    FIND_NEXT(pvalloc, FIRST_VERSION);
    void *usable_size = find_next("malloc_usable_size", FIRST_VERSION, libc);
    if (allocator_owns(usable_size))
        allocator.usable_size = (size_t(*)(void *))usable_size;
    allocator.owns_valloc = allocator_owns((const void *)allocator.valloc);
    allocator.owns_pvalloc = allocator_owns((const void *)allocator.pvalloc);
    allocator.sight = find_sight();
    allocator_forget_error();
    atomic_store(&watch_is_on, allocator.sight == ALLOCATOR_SEEN);
    atomic_store(&allocator.is_found, true);
    errno = saved_errno;
    return true;
}
