/*
 * A session with Node's inspector: JSON texts over a WebSocket. Every wait is bounded. The little
 * of the protocol that this needs is written here, as no library gives it without a TLS stack.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "runtime/node/listeners.h"

struct inspector {
    int socket;
    struct buffer received;
    struct buffer message; /* the last one */
};

/* Whether or not it fails, the session must be closed. */
struct error *inspector_connect(struct inspector *inspector, const struct listener *listener);

struct error *inspector_send(struct inspector *inspector, const char *text);

/* Waits for the next `message`. */
struct error *inspector_receive(struct inspector *inspector, uint64_t deadline);

void inspector_close(struct inspector *inspector);
