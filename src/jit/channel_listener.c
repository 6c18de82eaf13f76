#include "jit/channel_ring.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stddef.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/poller.h"
#include "channel_format.h"

/* Connections whose ring has not come yet. Beyond this many, the oldest is dropped. */
#define WAITING_LIMIT 128
/* So that a flood of connections cannot hold the recorder in one call. */
#define ACCEPTS_PER_CALL 256

struct channel_listener {
    int events; /* epoll, over all the sockets below */
    int abstract;
    int named;
    VECTOR(int) foreign; /* as `abstract`, in the network namespaces of those that we attach to */
    char *path;          /* of `named`, or NULL */
    char *variable;
    VECTOR(int) waiting;
};

/* -1 with errno set. */
static int listen_at(const struct channel_listener *listener, const char *name, bool abstract)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(name);
    if (length >= sizeof address.sun_path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    memcpy(address.sun_path + abstract, name, length);
    socklen_t size = offsetof(struct sockaddr_un, sun_path) + length + 1;
    int server = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (server >= 0 && (bind(server, (struct sockaddr *)&address, size) != 0 ||
                        listen(server, SOMAXCONN) != 0 || !poller_add(listener->events, server)))
        close_descriptor_at(&server);
    return server;
}

static struct error *listen_everywhere(struct channel_listener *listener, const char *directory)
{
    uint64_t unique = 0;
    listener->events = poller_open();
    if (listener->events < 0 || getrandom(&unique, sizeof unique, 0) != sizeof unique)
        return error_from_errno(errno, "cannot prepare the channel from the program");
    AUTO_FREE char *name = text_format(CHANNEL_NAME_PREFIX "%016" PRIx64, unique);
    AUTO_FREE char *path = directory ? text_format("%s/channel", directory) : NULL;
    if (path)
        listener->named = listen_at(listener, path, false);
    listener->abstract = listen_at(listener, name, true);
    if (listener->named >= 0) {
        listener->path = text_copy(path);
        listener->variable =
            text_format("%s=%s%c%s", CHANNEL_VARIABLE, name, CHANNEL_PATH_SEPARATOR, path);
    } else if (listener->abstract >= 0) {
        listener->variable = text_format("%s=%s", CHANNEL_VARIABLE, name);
    } else {
        return error_with_fix(error_from_errno(errno, "cannot listen for the program's names"),
                              "Allow Unix sockets.");
    }
    return NULL;
}

struct error *channel_listener_open(const char *directory, struct channel_listener **listener)
{
    struct channel_listener *opened = allocate(sizeof *opened);
    *opened = (struct channel_listener){.events = -1, .abstract = -1, .named = -1};
    struct error *error = listen_everywhere(opened, directory);
    if (error)
        channel_listener_close(opened);
    else
        *listener = opened;
    return error;
}

struct excursion {
    struct channel_listener *listener;
    int network;
};

/* In a thread of its own, which need not find its way back. */
static void *listen_abroad(void *argument)
{
    const struct excursion *excursion = argument;
    const char *names = channel_listener_names(excursion->listener);
    AUTO_FREE char *name = text_copy_n(names, strchrnul(names, CHANNEL_PATH_SEPARATOR) - names);
    int server = setns(excursion->network, CLONE_NEWNET) == 0
                     ? listen_at(excursion->listener, name, true)
                     : -1;
    if (server >= 0)
        vector_push(&excursion->listener->foreign, server);
    return NULL;
}

void channel_listener_reach(struct channel_listener *listener, pid_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%d/ns/net", pid);
    AUTO_CLOSE int network = open(path, O_RDONLY | O_CLOEXEC);
    struct stat theirs;
    struct stat ours;
    struct excursion excursion = {listener, network};
    pthread_t thread;
    if (network >= 0 && fstat(network, &theirs) == 0 && stat("/proc/self/ns/net", &ours) == 0 &&
        theirs.st_ino != ours.st_ino &&
        pthread_create(&thread, NULL, listen_abroad, &excursion) == 0)
        pthread_join(thread, NULL);
}

const char *channel_listener_variable(const struct channel_listener *listener)
{
    return listener->variable;
}

const char *channel_listener_names(const struct channel_listener *listener)
{
    return listener->variable + strlen(CHANNEL_VARIABLE "=");
}

int channel_listener_descriptor(const struct channel_listener *listener)
{
    return listener->events;
}

/* False if nothing has come yet. `memory` is -1 if what came was no descriptor. */
static bool receive_memory(int connection, int *memory)
{
    char byte = 0;
    struct iovec data = {&byte, sizeof byte};
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof *memory)];
    /* Room for exactly one descriptor: the kernel closes any more. */
    struct msghdr message = {.msg_iov = &data,
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = CMSG_LEN(sizeof *memory)};
    *memory = -1;
    if (recvmsg(connection, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0)
        return errno != EAGAIN && errno != EINTR;
    const struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    if (rights && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS &&
        rights->cmsg_len == CMSG_LEN(sizeof *memory))
        memcpy(memory, CMSG_DATA(rights), sizeof *memory);
    return true;
}

static void hang_up(struct channel_listener *listener, size_t index)
{
    int *connection = &listener->waiting.items[index];
    poller_remove(listener->events, *connection);
    close(*connection);
    memmove(connection, connection + 1, (--listener->waiting.count - index) * sizeof *connection);
}

static struct channel *take_waiting_ring(struct channel_listener *listener)
{
    for (size_t index = 0; index < listener->waiting.count;) {
        int connection = listener->waiting.items[index];
        AUTO_CLOSE int memory = -1;
        if (!receive_memory(connection, &memory)) {
            index++;
            continue;
        }
        struct ucred peer;
        socklen_t size = sizeof peer;
        bool known = getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
        hang_up(listener, index);
        struct channel *channel = known && memory >= 0 ? channel_open(memory, peer.pid) : NULL;
        if (channel)
            return channel;
    }
    return NULL;
}

static bool accept_from(struct channel_listener *listener, int server)
{
    int connection = server < 0 ? -1 : accept4(server, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (connection < 0)
        return false;
    if (listener->waiting.count == WAITING_LIMIT)
        hang_up(listener, 0);
    /* Unwatched, it is still looked at in every call. */
    poller_add(listener->events, connection);
    vector_push(&listener->waiting, connection);
    return true;
}

static bool accept_from_abroad(struct channel_listener *listener)
{
    vector_each (server, &listener->foreign) {
        if (accept_from(listener, *server))
            return true;
    }
    return false;
}

struct channel *channel_listener_accept(struct channel_listener *listener)
{
    /* A failed accept costs ten times as much as this question. */
    struct pollfd any = {channel_listener_descriptor(listener), POLLIN, 0};
    if (!listener->waiting.count && poll(&any, 1, 0) == 0)
        return NULL;
    struct channel *channel = take_waiting_ring(listener);
    for (unsigned count = 0; !channel && count < ACCEPTS_PER_CALL; count++) {
        if (!accept_from(listener, listener->abstract) && !accept_from(listener, listener->named) &&
            !accept_from_abroad(listener))
            break;
        channel = take_waiting_ring(listener);
    }
    return channel;
}

void channel_listener_close(struct channel_listener *listener)
{
    if (!listener)
        return;
    vector_each (connection, &listener->waiting)
        close(*connection);
    vector_free(&listener->waiting);
    close_descriptor_at(&listener->events);
    close_descriptor_at(&listener->abstract);
    close_descriptor_at(&listener->named);
    vector_each (server, &listener->foreign)
        close(*server);
    vector_free(&listener->foreign);
    if (listener->path)
        unlink(listener->path);
    free(listener->path);
    free(listener->variable);
    free(listener);
}
