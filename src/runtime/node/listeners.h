/* A process's listening TCP sockets and its event loops, from /proc. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

#include "base/vector.h"

struct listener {
    union {
        struct sockaddr any;
        struct sockaddr_in four;
        struct sockaddr_in6 six;
    } address; /* by which to reach it: loopback, if it takes any */
    unsigned port;
    uint64_t inode;
};

struct listeners {
    VECTOR(struct listener) all;
    VECTOR(int) loops; /* its epoll descriptors */
};

void listeners_read(pid_t pid, struct listeners *listeners);

bool listeners_have(const struct listeners *listeners, uint64_t inode);

/* Whether one of the loops that are in `now` but not in `before` waits for the listener. */
bool listeners_new_loop_has(pid_t pid, const struct listeners *before, const struct listeners *now,
                            const struct listener *listener);

void listeners_free(struct listeners *listeners);
