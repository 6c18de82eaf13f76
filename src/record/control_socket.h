/* The recorder's side of control_protocol.h. Nothing here ever waits for a client. */
#pragma once

#include <stdbool.h>

#include "base/error.h"
#include "record/steering.h"

struct control_socket;

struct error *control_socket_open(pid_t target, struct control_socket **control);

/* Readable when a client has connected, or has spoken. */
int control_socket_descriptor(const struct control_socket *control);

/* False if no order waits. Its path lasts until the next call; its client is the caller's. */
bool control_socket_next(struct control_socket *control, struct steering_order *order);

void control_socket_close(struct control_socket *control);

/* From any thread. `error` and `path` may be NULL. Closes the client. */
void control_answer(int client, const struct error *error, const char *path);
