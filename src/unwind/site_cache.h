/* What unwinding has learnt about addresses in binaries. It holds for every process that maps one.
 */
#pragma once

#include "base/interner.h"
#include "unwind/row_step.h"

enum site_kind {
    SITE_PLAIN,
    SITE_ROOT,           /* start-up code that no unwind row marks as such */
    SITE_SIGNAL_RETURN,  /* returned to by a signal handler */
    SITE_CONTEXT_RETURN, /* returned to by the function of a `makecontext` coroutine */
    SITE_AFTER_CLONE,    /* just after a system call that may have switched stacks */
    SITE_GO_SWITCH,      /* in a function by which Go changes stacks */
    SITE_NO_RETURN,      /* given as a return address, but follows no call */
};

struct site {
    const struct short_row *row; /* or NULL */
    enum site_kind kind;
};

/* All zero is empty. */
struct site_cache {
    VECTOR(struct image_sites) images; /* by their numbers */
    struct interner rows;
};

/* `pc` is in the binary's addresses, and is a return address unless `interrupted`. */
struct site site_cache_find(struct site_cache *cache, const struct image *image, uint64_t pc,
                            bool interrupted);

/* By the instructions of the function around `address`, if its bounds are known. */
struct frame_shape site_cache_shape(struct site_cache *cache, const struct image *image,
                                    uint64_t address);

/* For an address without an unwind row: whether it is in the code that the kernel starts. */
bool site_find_entry_code(struct binary *binary, uint64_t address, struct symbol *bounds);

void site_cache_free(struct site_cache *cache);
