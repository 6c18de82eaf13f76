/*
 * The target's end of the channel. It needs only libc. Every call is safe from any thread and after
 * a fork, never waits, raises no signal and keeps errno. Without a recorder it does nothing.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "channel_format.h"

/*
 * All zero is ready for use. It connects on first use in each process, and is never closed. With an
 * anchor it follows the recorders that come and go there; without, only the environment's.
 */
struct sender {
    struct sender_link *_Atomic link;
    struct channel_anchor *anchor;
};

/* Whether this process has handed its ring to a recorder. */
bool sender_connect(struct sender *sender);

enum sender_need {
    SENDER_OPTIONAL, /* refused once the ring is half full, which keeps room for the rest */
    SENDER_VITAL,    /* refused only if the ring is full, and then counted as dropped */
};

/* Room for the body of a message about code, or NULL. Fill it and commit it without delay. */
void *sender_reserve(struct sender *sender, size_t size, enum sender_need need);
void sender_commit(void *body, enum channel_type type);

/* True once after each run of drops, when the ring has room again. `drops_seen` starts at 0. */
bool sender_has_recovered(struct sender *sender, uint64_t *drops_seen);

uint64_t sender_now(void);

struct sender_code {
    uint64_t address;
    uint32_t size;
    uint32_t flags; /* of enum channel_code_flag */
    const char *label;
    size_t label_length;
    const struct channel_line *lines;
    size_t line_count;
    const void *bytes; /* `size` of them, or NULL. Left out when room is short. */
};

void sender_code_loaded(struct sender *sender, const struct sender_code *code);
void sender_code_moved(struct sender *sender, uint64_t from, uint64_t to, uint32_t flags);
void sender_code_unloaded(struct sender *sender, uint64_t address, uint64_t size);
