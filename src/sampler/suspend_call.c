#include "sampler/suspend_call.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "target/memory.h"

#define RESTART_FIRST (-516)
#define RESTART_LAST (-512)
#define LONGEST_TIMEOUT_SECONDS UINT32_MAX
#define PAGE (4 * KIB)

enum memory_device {
    MEMORY_MAJOR = 1,
    ZERO = 5,
    FULL = 7,
    RANDOM = 8,
    URANDOM = 9
};

bool call_was_broken(const struct thread_stop *stop)
{
    return stop->call >= CALL_EPOLL && stop->result == -EINTR;
}

bool call_was_asleep(const struct thread_stop *stop)
{
    return call_was_broken(stop) ||
           (stop->in_call && stop->result >= RESTART_FIRST && stop->result <= RESTART_LAST);
}

bool call_is_wait(const struct thread_stop *stop)
{
    return stop->call == CALL_WAIT || (stop->call >= CALL_EPOLL && stop->call <= CALL_IO_EVENTS);
}

static uint64_t to_nanoseconds(uint64_t seconds, uint64_t rest)
{
    return seconds < LONGEST_TIMEOUT_SECONDS ? seconds * SECOND + rest : 0;
}

static uint64_t read_timespec(const struct thread_stop *stop, pid_t tid, size_t argument)
{
    struct memory memory = memory_of_process(tid);
    uint64_t address = stop->arguments[argument];
    uint64_t seconds = 0;
    uint32_t rest;
    if (!memory_read(&memory, address, &seconds, stop->time_size) ||
        !memory_read(&memory, address + stop->time_size, &rest, sizeof rest))
        return 0;
    return to_nanoseconds(seconds, rest);
}

/* Only a copy of the descriptor can tell, which takes Linux 5.6. */
static uint64_t read_socket_timeout(const struct thread_stop *stop, pid_t pid, int option)
{
    AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, pid, 0);
    AUTO_CLOSE int copy = (int)syscall(SYS_pidfd_getfd, process, (int)stop->arguments[0], 0);
    struct timeval time;
    socklen_t size = sizeof time;
    if (copy < 0 || getsockopt(copy, SOL_SOCKET, option, &time, &size) != 0)
        return 0;
    return to_nanoseconds(time.tv_sec, time.tv_usec * MICROSECOND);
}

static struct call_timeout timeout_of(const struct thread_stop *stop, pid_t pid, pid_t tid)
{
    switch (stop->call) {
    case CALL_EPOLL:
        return (struct call_timeout){MAX((int32_t)stop->arguments[3], 0) * MILLISECOND, 0};
    case CALL_EPOLL_TIMESPEC:
        return (struct call_timeout){read_timespec(stop, tid, 3), 0};
    case CALL_IO_EVENTS:
        return (struct call_timeout){read_timespec(stop, tid, 4), 0};
    case CALL_SIGNAL_WAIT:
        return (struct call_timeout){read_timespec(stop, tid, 2), -EAGAIN};
    case CALL_SEMAPHORE_TIMED:
        return (struct call_timeout){read_timespec(stop, tid, 3), -EAGAIN};
    case CALL_READ:
    case CALL_RECEIVE:
        return (struct call_timeout){read_socket_timeout(stop, pid, SO_RCVTIMEO), -EAGAIN};
    case CALL_WRITE:
    case CALL_SEND:
        return (struct call_timeout){read_socket_timeout(stop, pid, SO_SNDTIMEO), -EAGAIN};
    default:
        return (struct call_timeout){0};
    }
}

bool call_find_timeout(const struct thread_stop *stop, pid_t pid, pid_t tid,
                       struct call_timeout *timeout)
{
    *timeout = timeout_of(stop, pid, tid);
    return timeout->length;
}

static bool is_partial(const struct thread_stop *stop, size_t count_argument)
{
    return stop->result > 0 && (uint64_t)stop->result < stop->arguments[count_argument];
}

static bool stat_descriptor(const struct thread_stop *stop, pid_t tid, struct stat *file)
{
    AUTO_FREE char *path = text_format("/proc/%d/fd/%d", tid, (int)stop->arguments[0]);
    return stat(path, file) == 0;
}

bool call_can_be_redone(const struct thread_stop *stop, pid_t tid)
{
    if (stop->call == CALL_RANDOM)
        return is_partial(stop, 1);
    /* These devices look for signals between pages. */
    struct stat file;
    if (stop->call != CALL_READ || !is_partial(stop, 2) || stop->result % PAGE ||
        !stat_descriptor(stop, tid, &file) || !S_ISCHR(file.st_mode))
        return false;
    unsigned device = minor(file.st_rdev);
    return major(file.st_rdev) == MEMORY_MAJOR &&
           (device == ZERO || device == FULL || device == RANDOM || device == URANDOM);
}

static bool descriptor_blocks(const struct thread_stop *stop, pid_t tid)
{
    static const char label[] = "flags:";
    AUTO_FREE char *path = text_format("/proc/%d/fdinfo/%d", tid, (int)stop->arguments[0]);
    CLEANUP(buffer_free) struct buffer text = {0};
    error_free(file_read(path, PAGE, &text));
    const char *flags = strstr(buffer_text(&text), label);
    return flags && !(strtoul(flags + strlen(label), NULL, 8) & O_NONBLOCK);
}

bool call_was_cut_short(const struct thread_stop *stop, pid_t tid)
{
    struct stat file;
    return stop->call == CALL_WRITE && is_partial(stop, 2) && stat_descriptor(stop, tid, &file) &&
           !S_ISREG(file.st_mode) && descriptor_blocks(stop, tid);
}
