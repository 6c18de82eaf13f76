/*
 * The way to a JVM's attach socket. It makes one when it gets SIGQUIT and finds a certain file.
 * Its /tmp is not to be trusted, so all that touches it is done by a child that has become the
 * JVM's user. That child also removes the file if we are killed meanwhile.
 */
#pragma once

#include "target/process.h"

#define ATTACH_SOCKET_NAME ".java_pid%d"

enum attach_manner {
    ATTACH_IF_LISTENING, /* the error's number is ENOENT if it is not */
    ATTACH_BY_SIGNAL,    /* only for a JVM that is known to take it */
};

/* The connection does not block, and its other end is certainly that process. */
struct error *attach_socket_connect(const struct process *process, enum attach_manner manner,
                                    int *connection);
