#include "runtime/dotnet/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"

#define RELEASE_STEP MIB
#define PIECE_BYTES (64 * KIB)

bool spool_open_file(const char *path, pid_t pid, struct spool *spool)
{
    AUTO_CLOSE int checked = file_open_regular(-1, path, O_NOFOLLOW);
    if (checked < 0)
        return false;
    AUTO_FREE char *same_file = text_format("/proc/self/fd/%d", checked);
    *spool = (struct spool){.file = open(same_file, O_RDWR | O_CLOEXEC), .keeper = -1};
    if (spool->file < 0)
        return false;
    unlink(path);
    AUTO_CLOSE int writer = (int)syscall(SYS_pidfd_open, pid, 0);
    if (writer >= 0)
        keeper_start(spool->file, writer, NULL, &spool->keeper);
    return true;
}

struct error *spool_open_socket(int socket, const struct farewell *farewell, struct spool *spool)
{
    *spool = (struct spool){.file = memfd_create("events", MFD_CLOEXEC), .keeper = -1};
    if (spool->file >= 0 && keeper_start(spool->file, socket, farewell, &spool->keeper))
        return NULL;
    struct error *error = error_from_errno(errno, "cannot start a process to receive them");
    spool_close(spool);
    return error;
}

struct error *spool_read(struct spool *spool, void *bytes, size_t room, size_t *size)
{
    *size = file_read_at(spool->file, spool->offset, bytes, room);
    /* Asked afterwards, so that what we read was not yet a hole. */
    if (*size && keeper_file_size(spool->file) > spool->offset + KEEPER_BACKLOG_LIMIT)
        return error_with_fix(error_new("the recorder fell too far behind"),
                              "Leave the recorder more processor time.");
    spool->offset += *size;
    if (spool->offset - spool->released >= RELEASE_STEP) {
        keeper_release(spool->file, spool->offset);
        spool->released = spool->offset;
    }
    return NULL;
}

struct error *spool_feed(struct spool *spool, struct nettrace *reader, unsigned reads, size_t *size)
{
    uint8_t bytes[PIECE_BYTES];
    *size = 0;
    for (size_t piece = sizeof bytes; piece == sizeof bytes && reads; reads--) {
        TRY(spool_read(spool, bytes, sizeof bytes, &piece));
        *size += piece;
        if (piece)
            TRY(nettrace_feed(reader, bytes, piece));
    }
    return NULL;
}

void spool_ask_for_end(const struct spool *spool)
{
    shutdown(spool->keeper, SHUT_WR);
}

bool spool_await_end(const struct spool *spool, uint64_t patience)
{
    return poll(&(struct pollfd){spool->keeper, POLLIN, 0}, 1, (int)(patience / MILLISECOND)) > 0;
}

void spool_close(struct spool *spool)
{
    close_descriptor_at(&spool->file);
    close_descriptor_at(&spool->keeper);
}
