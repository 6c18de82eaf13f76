#include "runtime/dotnet/keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"

#define KEEPER_NAME "events-keeper"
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

uint64_t keeper_file_size(int file)
{
    struct stat status;
    return fstat(file, &status) == 0 ? status.st_size : 0;
}

void keeper_release(int file, uint64_t end)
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
        uint64_t size = keeper_file_size(kept[KEPT_FILE]);
        keeper_release(kept[KEPT_FILE],
                       ends[1].fd < 0 ? size : size - MIN(size, KEEPER_BACKLOG_LIMIT));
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
                   (uint64_t)status.st_blocks > KEEPER_BACKLOG_LIMIT / S_BLKSIZE;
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

bool keeper_start(int file, int source, const struct farewell *farewell, int *link)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    AUTO_CLOSE int theirs = ends[1];
    *link = ends[0];
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t pid = fork();
    if (pid == 0)
        become_keeper((int[KEPT_COUNT]){file, source, theirs, farewell ? farewell->place : -1},
                      farewell);
    if (pid > 0)
        waitpid(pid, NULL, 0);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return pid > 0;
}
