/*
 * Opens a Node's inspector, and tells its socket from the program's own. Only a socket of that very
 * process will do: one that it has on the inspector's port, or one that comes with a new event loop
 * in answer to our signal.
 */
#pragma once

#include "base/error.h"
#include "runtime/node/listeners.h"
#include "target/process.h"

struct inspector_port {
    struct listener listener;
    bool was_open; /* before we came */
};

struct error *inspector_port_open(struct process *process, struct inspector_port *port);

/* Waits a while for it. */
bool inspector_port_has_closed(pid_t pid, const struct inspector_port *port);
