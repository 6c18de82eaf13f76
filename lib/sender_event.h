/*
 * Events: what happens on a thread at a time, perhaps with its stack. They have rings of their own,
 * so however many there are, they cost no names of code. What finds no room is counted.
 */
#pragma once

#include "sender.h"
#include "sender_registers.h"

struct sender_event {
    size_t size;                           /* of its own fields */
    const struct channel_stack *registers; /* from a function that has not returned; or NULL */
    bool is_control;                       /* one of the few that others must not crowd out */
    bool is_activity;                      /* for the ring of sender_activity.h */
    bool is_patient;                       /* may wait for room there */
    uint64_t time;                         /* the result: when it happened */
};

/* Room for its own fields, or NULL. Fill it, and pass `body` to sender_commit without delay. */
void *sender_event_reserve(struct sender *sender, struct sender_event *event, void **body);

/* Asks libc for this thread's stack now, which its first copy of the stack would do otherwise. */
void sender_event_find_stack(void);

/* Waits until the recorder has acted on the control events so far. 0 or an errno. */
int sender_event_await(struct sender *sender, bool *save_failed);
