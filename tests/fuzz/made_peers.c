#include "made_peers.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "channel_format.h"
#include "fuzz.h"
#include "runtime/dotnet/spool.h"
#include "runtime/hotspot/attach_socket.h"

#define PEER_LIMIT 40

/* The first byte of a ring's reply. */
enum ring_option {
    DESCRIPTOR_COUNT = 3,
    IS_UNSEALED = 4,
    HAS_ODD_SIZE = 8,
    IS_SILENT = 16,
};

static struct {
    struct cursor file;
    struct cursor replies;
    bool are_rings;
    int ends[PEER_LIMIT];
    size_t count;
} peers;

static struct cursor take_piece(struct cursor *in)
{
    size_t size = cursor_u16(in);
    return cursor_take(in, MIN(size, in->left));
}

void peers_begin(struct cursor in, bool are_rings)
{
    peers.file = take_piece(&in);
    peers.replies = in;
    peers.are_rings = are_rings;
}

void peers_end(void)
{
    while (peers.count)
        close(peers.ends[--peers.count]);
}

/* Returns the product's end. */
static int make_pair(int type)
{
    int ends[2];
    errno = EMFILE;
    if (peers.count == PEER_LIMIT)
        return -1;
    FUZZ_CHECK(socketpair(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends) == 0);
    peers.ends[peers.count++] = ends[1];
    return ends[0];
}

static void hand_ring_over(int end, struct cursor reply)
{
    uint8_t options = cursor_u8(&reply);
    AUTO_CLOSE int memory = memfd_create("ring", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    size_t size = CHANNEL_HEADER_SIZE + CHANNEL_CAPACITY_LEAST;
    FUZZ_CHECK(file_write_all(memory, reply.at, reply.left) &&
               ftruncate(memory, options & HAS_ODD_SIZE ? reply.left : size) == 0);
    if (!(options & IS_UNSEALED))
        fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK);
    const int copies[DESCRIPTOR_COUNT] = {memory, memory, memory};
    size_t bytes = (options & DESCRIPTOR_COUNT) * sizeof memory;
    alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof copies)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&options, sizeof options},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = CMSG_SPACE(bytes)};
    struct cmsghdr *rights = (struct cmsghdr *)control;
    *rights = (struct cmsghdr){CMSG_LEN(bytes), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), copies, bytes);
    FUZZ_CHECK(options & IS_SILENT || sendmsg(end, &message, 0) > 0);
}

/* The newest peer speaks. One with nothing to say only hangs up. */
static void reply(void)
{
    int end = peers.ends[peers.count - 1];
    struct cursor piece = take_piece(&peers.replies);
    if (piece.left && peers.are_rings) {
        hand_ring_over(end, piece);
        return;
    }
    FUZZ_CHECK(!piece.left || send(end, piece.at, piece.left, 0) > 0);
    shutdown(end, SHUT_WR);
}

__typeof__(socket) __wrap_socket;
int __wrap_socket(int domain, int type, int protocol)
{
    (void)domain, (void)protocol;
    return make_pair(type);
}

int __wrap_bind(int socket, const struct sockaddr *address, socklen_t size);
int __wrap_bind(int socket, const struct sockaddr *address, socklen_t size)
{
    (void)socket, (void)address, (void)size;
    return 0;
}

int __wrap_connect(int socket, const struct sockaddr *address, socklen_t size);
int __wrap_connect(int socket, const struct sockaddr *address, socklen_t size)
{
    (void)socket, (void)address, (void)size;
    reply();
    return 0;
}

/* It is readable from now on, as if someone had connected. */
__typeof__(listen) __wrap_listen;
int __wrap_listen(int socket, int backlog)
{
    (void)socket, (void)backlog;
    return shutdown(peers.ends[peers.count - 1], SHUT_WR);
}

int __wrap_accept4(int socket, const struct sockaddr *address, const socklen_t *size, int flags);
int __wrap_accept4(int socket, const struct sockaddr *address, const socklen_t *size, int flags)
{
    (void)socket, (void)address, (void)size, (void)flags;
    int end = peers.replies.left ? make_pair(SOCK_SEQPACKET) : -1;
    if (end >= 0)
        reply();
    return end;
}

__typeof__(attach_socket_connect) __wrap_attach_socket_connect;
struct error *__wrap_attach_socket_connect(const struct process *process, enum attach_manner manner,
                                           int *connection)
{
    (void)process, (void)manner;
    *connection = make_pair(SOCK_STREAM);
    reply();
    return NULL;
}

__typeof__(spool_open_socket) __wrap_spool_open_socket;
struct error *__wrap_spool_open_socket(int socket, const struct farewell *farewell,
                                       struct spool *spool)
{
    (void)socket, (void)spool;
    free(bytes_copy(farewell->bytes, farewell->size));
    return NULL;
}

/* A thread that seemed blocked would be waited for. */
__typeof__(file_read) __wrap_file_read;
struct error *__wrap_file_read(const char *path, size_t limit, struct buffer *contents)
{
    if (!text_ends_with(path, "/wchan"))
        buffer_add(contents, peers.file.at, MIN(peers.file.left, limit));
    return NULL;
}

__typeof__(file_open_handle) __wrap_file_open_handle;
int __wrap_file_open_handle(int root, const char *path, int flags)
{
    (void)root, (void)flags;
    fuzz_use_text(path);
    return memfd_create("place", MFD_CLOEXEC);
}

/* Each descriptor of a process is the socket whose inode is 7. */
__typeof__(readlinkat) __wrap_readlinkat;
ssize_t __wrap_readlinkat(int folder, const char *path, char *link, size_t size)
{
    static const char target[] = "socket:[7]";
    (void)folder, (void)path;
    memcpy(link, target, MIN(size, sizeof target));
    return sizeof target - 1;
}

__typeof__(kill) __wrap_kill;
int __wrap_kill(pid_t pid, int signal)
{
    (void)pid, (void)signal;
    errno = EPERM;
    return -1;
}

__typeof__(usleep) __wrap_usleep;
int __wrap_usleep(useconds_t time)
{
    (void)time;
    return 0;
}
