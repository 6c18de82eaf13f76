/*
 * C++'s new and delete. An allocator's own are watched here. The C++ library's call malloc, and so
 * are only forwarded to. There may be none to forward to, if C++ comes later and with a scope of
 * its own, as a plug-in's does: then we stand in, as the standard describes them.
 *
 * All their parameters are words in registers, so one type of function serves for every form.
 */
#include <dlfcn.h>
#include <stdlib.h>

#include "watch.h"

enum form_flag {
    ALIGNED = 1,
    NOTHROW = 2,
    SIZED = 4,
};

#define EACH_NEW(DO)                                          \
    DO(_Znwm, 0)                                              \
    DO(_Znam, 0)                                              \
    DO(_ZnwmRKSt9nothrow_t, NOTHROW)                          \
    DO(_ZnamRKSt9nothrow_t, NOTHROW)                          \
    DO(_ZnwmSt11align_val_t, ALIGNED)                         \
    DO(_ZnamSt11align_val_t, ALIGNED)                         \
    DO(_ZnwmSt11align_val_tRKSt9nothrow_t, ALIGNED | NOTHROW) \
    DO(_ZnamSt11align_val_tRKSt9nothrow_t, ALIGNED | NOTHROW)

#define EACH_DELETE(DO)                                        \
    DO(_ZdlPv, 0)                                              \
    DO(_ZdaPv, 0)                                              \
    DO(_ZdlPvm, SIZED)                                         \
    DO(_ZdaPvm, SIZED)                                         \
    DO(_ZdlPvRKSt9nothrow_t, NOTHROW)                          \
    DO(_ZdaPvRKSt9nothrow_t, NOTHROW)                          \
    DO(_ZdlPvSt11align_val_t, ALIGNED)                         \
    DO(_ZdaPvSt11align_val_t, ALIGNED)                         \
    DO(_ZdlPvmSt11align_val_t, SIZED | ALIGNED)                \
    DO(_ZdaPvmSt11align_val_t, SIZED | ALIGNED)                \
    DO(_ZdlPvSt11align_val_tRKSt9nothrow_t, ALIGNED | NOTHROW) \
    DO(_ZdaPvSt11align_val_tRKSt9nothrow_t, ALIGNED | NOTHROW)

typedef void *new_function(size_t size, size_t second, size_t third);
typedef void delete_function(void *block, size_t second, size_t third);

struct form {
    const char *name;
    void *next;        /* or NULL */
    void *replacement; /* if there is no next: the program's replacement, or NULL */
    unsigned flags;
    bool is_watched;
};

#define INDEX(name, flags) FORM##name,
enum {
    EACH_NEW(INDEX) EACH_DELETE(INDEX) FORM_COUNT
};

#define ROW(symbol, form_flags) {.name = #symbol, .flags = (form_flags)},
static struct form forms[FORM_COUNT] = {EACH_NEW(ROW) EACH_DELETE(ROW)};
static _Atomic bool are_found;

/* Other libraries' constructors come before ours, so the first use may have to call it. */
__attribute__((constructor)) static void find_forms(void)
{
    if (are_found || !allocator_is_ready())
        return;
    for (struct form *form = forms; form < forms + FORM_COUNT; form++) {
        form->next = dlsym(RTLD_NEXT, form->name);
        form->is_watched = allocator_owns(form->next);
        form->replacement = form->next ? NULL : allocator_overriding(form->name);
    }
    allocator_forget_error();
    are_found = true;
}

static new_function *find_new_in(const char *path, const char *name)
{
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        return NULL;
    void *found = dlsym(library, name);
    dlclose(library);
    return allocator_is_wrapper(found) ? NULL : (new_function *)found;
}

/* Only a C++ library can run the program's handler and throw. The caller's is the likeliest. */
static void *fail_to_allocate(const struct form *form, size_t size, size_t second, size_t third,
                              const void *caller)
{
    Dl_info found;
    new_function *theirs = dladdr(caller, &found) ? find_new_in(found.dli_fname, form->name) : NULL;
    if (!theirs)
        theirs = find_new_in("libstdc++.so.6", form->name);
    if (!theirs)
        theirs = find_new_in("libc++.so.1", form->name);
    if (theirs)
        return theirs(size, second, third);
    if (!(form->flags & NOTHROW))
        abort();
    return NULL;
}

static void *stand_in_for_new(const struct form *form, size_t size, size_t second, size_t third,
                              const void *caller)
{
    const struct form *basic = &forms[form->flags & ALIGNED ? FORM_ZnwmSt11align_val_t : FORM_Znwm];
    if (basic->replacement)
        return ((new_function *)basic->replacement)(size, second, 0);
    bool is_watched = watch_enter();
    size_t least = size ? size : 1;
    void *block = NULL;
    if (!(form->flags & ALIGNED))
        block = malloc(least);
    else if (posix_memalign(&block, second < sizeof block ? sizeof block : second, least) != 0)
        block = NULL;
    if (is_watched) {
        watch_leave();
        watch_birth(block, size, "new", caller);
    }
    if (block)
        return block;
    /* Their other forms that throw would only lead back here. */
    return fail_to_allocate(form->flags & NOTHROW ? form : basic, size, second, third, caller);
}

static void stand_in_for_delete(const struct form *form, void *block, size_t second, size_t third)
{
    const struct form *basic =
        &forms[form->flags & ALIGNED ? FORM_ZdlPvSt11align_val_t : FORM_ZdlPv];
    if (basic->replacement)
        ((delete_function *)basic->replacement)(block, form->flags & SIZED ? third : second, 0);
    else
        free(block);
}

static void *run_new(const struct form *form, size_t size, size_t second, size_t third,
                     const void *caller)
{
    if (!are_found)
        find_forms();
    new_function *next = (new_function *)form->next;
    if (!next)
        return stand_in_for_new(form, size, second, third, caller);
    if (!form->is_watched || !watch_enter())
        return next(size, second, third);
    /* It may throw, so nothing stays set across it. If it went through malloc, that has counted. */
    watch_leave();
    watch_thread.last_block = NULL;
    void *block = next(size, second, third);
    return block == watch_thread.last_block ? block : watch_birth(block, size, "new", caller);
}

static void run_delete(const struct form *form, void *block, size_t second, size_t third)
{
    if (!are_found)
        find_forms();
    delete_function *next = (delete_function *)form->next;
    if (!next) {
        stand_in_for_delete(form, block, second, third);
    } else if (!form->is_watched || !watch_enter()) {
        next(block, second, third);
    } else {
        int64_t size = watch_death(block);
        next(block, second, third);
        watch_leave();
        watch_grow(-size);
    }
}

#define DEFINE_NEW(name, flags)                                                               \
    EXPORTED new_function name;                                                               \
    void *name(size_t size, size_t second, size_t third)                                      \
    {                                                                                         \
        return run_new(&forms[FORM##name], size, second, third, __builtin_return_address(0)); \
    }

#define DEFINE_DELETE(name, flags)                            \
    EXPORTED delete_function name;                            \
    void name(void *block, size_t second, size_t third)       \
    {                                                         \
        run_delete(&forms[FORM##name], block, second, third); \
    }

EACH_NEW(DEFINE_NEW)
EACH_DELETE(DEFINE_DELETE)
