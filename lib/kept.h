/*
 * Messages that stay true, such as the load of code that still exists. A recorder that comes later,
 * or that has missed something, reads them from the process's memory, oldest change first, as if
 * they had just been sent. The program need not run for that.
 *
 * Keeping does not send. Show or hide first, and only then ask whether a recorder is there and send
 * the news: a recorder that comes meanwhile then gets it one way or the other.
 *
 * Safe from any thread and across fork, but one message is for one thread at a time. Keeps errno.
 */
#pragma once

#include <stddef.h>

#include "channel_format.h"

/* The body of a message, hidden, for the caller to fill. NULL if there is no room. */
void *kept_new(enum channel_type type, size_t size);

/* A number for the program to hold. It is not 0, and no other message will have it. */
uint64_t kept_id(void *body);

/* The body of a message that is shown; NULL if the number is not that of one of this type. */
void *kept_find(uint64_t id, enum channel_type type);

/* A body must not change while it is shown. */
void kept_show(void *body);
void kept_hide(void *body);

/* Hides it more cheaply, for a caller that shows it again at once. */
void kept_begin_change(void *body);

/* Hides it too. Takes NULL. */
void kept_free(void *body);
