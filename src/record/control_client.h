/* The asking side of control_protocol.h. */
#pragma once

#include "base/error.h"
#include "record/steering.h"

/*
 * Gives an order to the recorder that has `pid` or records it, or for 0 to this user's only one,
 * and waits until it is carried out. `path` may be NULL. `*saved` is the file that was written, or
 * empty; it is from malloc.
 */
struct error *control_ask(pid_t pid, enum steering_action action, const char *path, char **saved);
