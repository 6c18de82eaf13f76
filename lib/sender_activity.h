/*
 * How an agent tells of its runtime's activity. All of it goes through one ring, in order, of which
 * the recorder drops nothing. Without a recorder each call does nothing. All keep errno, and use
 * no lock and no malloc, except that a thread's first stack copy asks libc for the stack's bounds.
 */
#pragma once

#include "activity_format.h"
#include "sender_event.h"

enum sender_patience {
    SENDER_HURRIED, /* if the ring is full, the message is dropped and counted */
    SENDER_PATIENT, /* waits for room, unless the recorder has gone or has stalled for seconds */
};

/* activity_kind.h tells what the fields mean. Texts may be NULL. */
struct sender_activity {
    enum activity_kind kind;
    uint64_t start; /* by sender_now; 0 for one that ends now */
    uint64_t duration;
    uint64_t count; /* 0 is 1 */
    uint64_t bytes;
    uint64_t address;
    const char *name;
    const char *detail;
    uint32_t tid; /* 0 for the calling thread */
    /* Its stack, if it has one: a path, or a copy of the caller's for the recorder to unwind. */
    uint32_t path;
    const struct channel_stack *registers;
};

/* Each is false if the message was not sent. */
bool sender_activity(struct sender *sender, const struct sender_activity *activity,
                     enum sender_patience patience);

/* Says that this kind is watched from now on, and how: "one sample in 512 KiB". */
bool sender_coverage(struct sender *sender, enum activity_kind kind, uint32_t flags,
                     const char *method);

/* The same counter as sender_event.h's, but in order with the activities. */
bool sender_counter(struct sender *sender, const char *name, const char *unit, int64_t value);

/* For the report's `quality`: `cause` in lower case without a full stop, and a sentence. */
bool sender_note(struct sender *sender, const char *cause, const char *fix);

/* As the samples' stacks name it, so that both are one function. Texts may be NULL. */
struct sender_function {
    const char *name;
    const char *signature;
    const char *module;
    const char *file;
    uint32_t line;
    uint32_t flags; /* of enum channel_function_flag */
};

/* These two are patient. The agent chooses the numbers, and uses each only after its message. */
bool sender_function(struct sender *sender, uint32_t number,
                     const struct sender_function *function);
bool sender_path(struct sender *sender, const struct channel_path *path);

/* Whether a recorder still reads. An agent that finds none should stop all that costs time. */
bool sender_is_heard(struct sender *sender);

enum sender_wait {
    SENDER_WAIT_WISH,
    SENDER_WAIT_TIMEOUT,
    SENDER_WAIT_ALONE, /* the recorder has gone */
};

/*
 * For one thread of the agent's own: sleeps until the recorder has one of the `wishes`, a bit for
 * each. With a timeout of 0 it only looks. Call sender_grant_wish when the wish is fulfilled.
 */
enum sender_wait sender_await_wish(struct sender *sender, uint32_t wishes, uint64_t timeout_ns,
                                   enum wish *wish);
void sender_grant_wish(struct sender *sender, enum wish wish);
