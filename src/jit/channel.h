/*
 * The recorder's end of the one channel from a target (lib/channel_format.h has its layout). Each
 * process that has something to say makes a ring in shared memory and hands it to the listener.
 * Nothing in a ring is trusted.
 */
#pragma once

#include <sys/types.h>

#include "base/cursor.h"
#include "base/error.h"
#include "channel_format.h"
#include "jit/code.h"

struct channel_listener;
struct channel;

/* `body` may be shared with the sender, and is to be copied before it is checked. */
struct message_sink {
    void (*take)(void *context, uint32_t type, struct cursor body);
    void *context;
};

/* `directory` is private to this run, or NULL if there is none. */
struct error *channel_listener_open(const char *directory, struct channel_listener **listener);

/* Listens in the network namespace of that process too, if it has another and we may enter it. */
void channel_listener_reach(struct channel_listener *listener, pid_t pid);

/* "NAME=VALUE", for the environment of what we launch. */
const char *channel_listener_variable(const struct channel_listener *listener);

/* Its value alone. */
const char *channel_listener_names(const struct channel_listener *listener);

/* Readable when a process has connected. */
int channel_listener_descriptor(const struct channel_listener *listener);

/* The next ring that was handed over, or NULL. Never waits. */
struct channel *channel_listener_accept(struct channel_listener *listener);

void channel_listener_close(struct channel_listener *listener);

/* The sender as the kernel names it, in our pid namespace, and when it made the ring. */
pid_t channel_pid(const struct channel *channel);
uint64_t channel_start_time(const struct channel *channel);
enum channel_kind channel_kind(const struct channel *channel);

/*
 * For code: passes on all that is waiting. Where messages were dropped, any address may have
 * changed hands unseen, so that arrives as the unloading of everything.
 */
void channel_drain(struct channel *channel, const struct code_sink *sink);

/* For the other kinds: passes on what is waiting, up to the first event after `time`. */
void channel_drain_events(struct channel *channel, uint64_t time, const struct message_sink *sink);

/* How many bytes the sender says are waiting. */
uint64_t channel_backlog(const struct channel *channel);

/* Tells the sender that what has been drained has also been acted on. */
void channel_confirm(struct channel *channel, bool save_failed);

/* Wakes the agent. False unless it listens for this wish. */
bool channel_wish(struct channel *channel, enum wish wish);
bool channel_has_open_wish(const struct channel *channel, enum wish wish);

/* Messages that the sender had no room for, or that made no sense. */
uint64_t channel_dropped(const struct channel *channel);

/* The sender stops sending when it next looks. */
void channel_close(struct channel *channel);
