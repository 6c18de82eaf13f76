/*
 * The copies of libjitsight in a process. Each is invited to send to us, and what it has kept is
 * read from its memory. One that cannot send to us is read again whenever that has changed.
 */
#pragma once

#include "record/event_queue.h"
#include "target/process.h"

struct subject;

/* All zero is empty. */
struct guests {
    VECTOR(struct guest {
        uint64_t address; /* of its anchor */
        bool is_known;    /* it has been seen since its constructor */
        bool was_listed;
        bool is_stale;         /* we have missed something that it keeps */
        bool sends_to_us;      /* as of the last visit, */
        uint64_t kept_version; /* as are these two */
        uint64_t visit_time;
        uint64_t next_try; /* at inviting or listing */
        uint64_t code_drops;
    }) all;
};

void guests_see_mapping(struct guests *guests, const struct mapping *mapping);

/* At the start of each round. `names` is our listener's. Kept events go into the queue. */
void guests_visit(struct subject *subject, const char *names, struct event_queue *queue,
                  uint64_t round);

void guests_free(struct guests *guests);
