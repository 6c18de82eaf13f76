/*
 * How `jitsight control` talks to a recorder. The socket's name is abstract, so it goes when the
 * recorder does, however that ends. Such a name has no permissions: instead each side asks the
 * kernel who the other is, and hangs up on any other user.
 *
 * A connection carries one packet each way. The order is a byte of enum steering_action, and a
 * path. The answer is CONTROL_DONE and a path, or CONTROL_FAILED, a cause and a fix. Each text ends
 * with a zero byte.
 */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Followed by UID-RECORDER-TARGET-RANDOM. */
#define CONTROL_NAME_PREFIX "jitsight-control-"
#define CONTROL_PACKET_LIMIT (PATH_MAX * 2)
#define CONTROL_SOCKET_TYPE (SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK)

enum control_outcome {
    CONTROL_DONE,
    CONTROL_FAILED,
};

/* Returns the address's size. */
socklen_t control_address(const char *name, struct sockaddr_un *address);

bool control_peer_is_our_user(int connection);
