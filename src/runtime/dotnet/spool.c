#include "runtime/dotnet/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"

#define KEEPER_NAME "events-keeper"
#define BACKLOG_LIMIT (256 * MIB)
#define RELEASE_STEP MIB
#define COPY_BYTES (64 * KIB)
#define ROUND_MILLISECONDS 500
/* After the farewell, a stream that is silent for so long is given up. */
#define SILENCE_MILLISECONDS 60000

/* The keeper's descriptors. Its source is the socket, or the pidfd of the file's writer. */
enum {
    KEPT_FILE,
    KEPT_SOURCE,
    KEPT_RECORDER,
    KEPT_PLACE, /* the farewell's, or -1 */
    KEPT_COUNT
};

static uint64_t size_of(int file)
{
    struct stat status;
    return fstat(file, &status) == 0 ? status.st_size : 0;
}

static void release(int file, uint64_t end)
{
    if (end)
        fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, (off_t)end);
}

/* The runtime cannot be told to stop writing, so this lasts as long as its process. */
static void trim_file(const int kept[KEPT_COUNT])
{
    struct pollfd ends[] = {{kept[KEPT_SOURCE], POLLIN, 0}, {kept[KEPT_RECORDER], POLLIN, 0}};
    while (poll(ends, COUNT_OF(ends), ROUND_MILLISECONDS) >= 0 && !ends[0].revents) {
        if (ends[1].revents)
            ends[1].fd = -1;
        uint64_t size = size_of(kept[KEPT_FILE]);
        release(kept[KEPT_FILE], ends[1].fd < 0 ? size : size - MIN(size, BACKLOG_LIMIT));
    }
}

/* False at the end of the stream. Once a piece could not be kept, all the rest is dropped. */
static bool copy_piece(const int kept[KEPT_COUNT], bool *is_full)
{
    uint8_t bytes[COPY_BYTES];
    ssize_t size = read(kept[KEPT_SOURCE], bytes, sizeof bytes);
    struct stat status;
    if (size > 0 && !*is_full)
        *is_full = !file_write_all(kept[KEPT_FILE], bytes, size) ||
                   fstat(kept[KEPT_FILE], &status) != 0 ||
                   (uint64_t)status.st_blocks > BACKLOG_LIMIT / S_BLKSIZE;
    return size > 0;
}

/* The connection, or -1. */
static int say(const struct farewell *farewell)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", farewell->place);
    int connection = socket(AF_UNIX, SOCK_STREAM, 0);
    struct timeval patience = {.tv_sec = SILENCE_MILLISECONDS * MILLISECOND / SECOND};
    if (connection >= 0 &&
        (setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0 ||
         connect(connection, (const struct sockaddr *)&address, sizeof address) != 0 ||
         send(connection, farewell->bytes, farewell->size, MSG_NOSIGNAL) < 0))
        close_descriptor_at(&connection);
    return connection;
}

/*
 * Hanging up would end the session too, but only at the runtime's next event. A session that is
 * over gets no farewell, since its id may have gone to someone else's.
 */
static void copy_socket(const int kept[KEPT_COUNT], const struct farewell *farewell)
{
    struct pollfd ends[] = {{kept[KEPT_SOURCE], POLLIN, 0}, {kept[KEPT_RECORDER], POLLIN, 0}};
    AUTO_CLOSE int answer = -1;
    bool is_full = false;
    while (poll(ends, COUNT_OF(ends), ends[1].fd < 0 ? SILENCE_MILLISECONDS : -1) > 0) {
        if (ends[0].revents && !copy_piece(kept, &is_full))
            break;
        if (ends[1].fd >= 0 && (ends[1].revents || is_full) && !(ends[0].revents & POLLHUP)) {
            ends[1].fd = -1;
            answer = say(farewell);
            if (answer < 0)
                return;
        }
    }
    /* The runtime closes the stream, answers, and then hangs up. */
    if (answer >= 0)
        poll(&(struct pollfd){answer, POLLRDHUP, 0}, 1, ROUND_MILLISECONDS);
}

static bool is_kept(const int kept[KEPT_COUNT], int descriptor)
{
    for (size_t i = 0; i < KEPT_COUNT; i++) {
        if (kept[i] == descriptor)
            return true;
    }
    return false;
}

static void close_others(const int kept[KEPT_COUNT])
{
    int highest = 0;
    for (size_t i = 0; i < KEPT_COUNT; i++)
        highest = MAX(highest, kept[i]);
    if (close_range(highest + 1, ~0U, 0) != 0)
        highest = (int)sysconf(_SC_OPEN_MAX);
    for (int other = 0; other <= highest; other++) {
        if (!is_kept(kept, other))
            close(other);
    }
}

/* It leaves our session, since what stops or ends our group must spare it. */
static _Noreturn void become_keeper(const int kept[KEPT_COUNT], const struct farewell *farewell)
{
    close_others(kept);
    prctl(PR_SET_NAME, KEEPER_NAME);
    if (setsid() < 0 || chdir("/") != 0 || fork() != 0)
        _exit(0);
    sigset_t ending;
    sigemptyset(&ending);
    sigaddset(&ending, SIGTERM);
    signal(SIGTERM, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &ending, NULL);
    if (farewell)
        copy_socket(kept, farewell);
    else
        trim_file(kept);
    _exit(0);
}

/* A source without a farewell is a pidfd. */
static bool start_keeper(struct spool *spool, int source, const struct farewell *farewell)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    AUTO_CLOSE int theirs = ends[1];
    spool->keeper = ends[0];
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t pid = fork();
    if (pid == 0)
        become_keeper(
            (int[KEPT_COUNT]){spool->file, source, theirs, farewell ? farewell->place : -1},
            farewell);
    if (pid > 0)
        waitpid(pid, NULL, 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return pid > 0;
}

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
        start_keeper(spool, writer, NULL);
    return true;
}

struct error *spool_open_socket(int socket, const struct farewell *farewell, struct spool *spool)
{
    *spool = (struct spool){.file = memfd_create("events", MFD_CLOEXEC), .keeper = -1};
    if (spool->file >= 0 && start_keeper(spool, socket, farewell))
        return NULL;
    struct error *error = error_from_errno(errno, "cannot start a process to receive them");
    spool_close(spool);
    return error;
}

struct error *spool_read(struct spool *spool, void *bytes, size_t room, size_t *size)
{
    *size = file_read_at(spool->file, spool->offset, bytes, room);
    /* Asked afterwards, so that what we read was not yet a hole. */
    if (*size && size_of(spool->file) > spool->offset + BACKLOG_LIMIT)
        return error_with_fix(error_new("the recorder fell too far behind"),
                              "Leave the recorder more processor time.");
    spool->offset += *size;
    if (spool->offset - spool->released >= RELEASE_STEP) {
        release(spool->file, spool->offset);
        spool->released = spool->offset;
    }
    return NULL;
}

struct error *spool_feed(struct spool *spool, struct nettrace *reader, unsigned reads, size_t *size)
{
    uint8_t bytes[COPY_BYTES];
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
