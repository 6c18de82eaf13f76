#include "sender_socket.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "channel_format.h"

/* Once the recorder has gone, anyone could take its name, and would be sent the program's code. */
static bool peer_is_trusted(int connection)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == 0 || peer.uid == geteuid());
}

static int connect_to(const char *name, size_t length, bool abstract)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    errno = ENOENT;
    if (length == 0 || length >= sizeof address.sun_path)
        return -1;
    memcpy(address.sun_path + abstract, name, length);
    socklen_t size = offsetof(struct sockaddr_un, sun_path) + length + 1;
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (connection < 0)
        return -1;
    if (connect(connection, (struct sockaddr *)&address, size) == 0 && peer_is_trusted(connection))
        return connection;
    int cause = errno;
    close(connection);
    errno = cause;
    return -1;
}

int sender_socket_connect(const char *names)
{
    const char *end = strchrnul(names, CHANNEL_PATH_SEPARATOR);
    int connection = connect_to(names, end - names, true);
    if (connection < 0 && *end && errno != EAGAIN)
        connection = connect_to(end + 1, strlen(end + 1), false);
    return connection;
}

bool sender_socket_knock(const char *names)
{
    int connection = sender_socket_connect(names);
    if (connection < 0)
        return errno == EAGAIN || errno == EMFILE || errno == ENFILE;
    close(connection);
    return true;
}

bool sender_socket_hand_over(int connection, int memory)
{
    char byte = 0;
    struct iovec data = {&byte, sizeof byte};
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof memory)] = {0};
    struct msghdr message = {.msg_iov = &data,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(sizeof memory);
    memcpy(CMSG_DATA(rights), &memory, sizeof memory);
    return sendmsg(connection, &message, MSG_DONTWAIT | MSG_NOSIGNAL) == sizeof byte;
}
