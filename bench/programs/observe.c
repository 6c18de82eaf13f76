/*
 * observe COMMAND...: runs a profiler, and prints as JSON what it cost. Its first child is taken
 * for the program. Times are seconds from the start. This looks from C, since looking from the
 * benchmark's own VM would cost more than some of what is measured.
 */
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    LOOK_MILLISECONDS = 20,
    TEXT_BYTES = 4096,
    KIB = 1024,
    NOT_FOUND = 127,
};

static double read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* The number after `key` in a file of the main thread; 0 if there is none. */
static long read_number(pid_t pid, const char *file, const char *key)
{
    char text[TEXT_BYTES];
    snprintf(text, sizeof text, "/proc/%d/task/%d/%s", pid, pid, file);
    int descriptor = open(text, O_RDONLY);
    ssize_t size = read(descriptor, text, sizeof text - 1);
    close(descriptor);
    text[size > 0 ? size : 0] = '\0';
    const char *found = strstr(text, key);
    return found ? strtol(found + strlen(key), NULL, 10) : 0;
}

static struct pollfd watch_end(pid_t pid)
{
    return (struct pollfd){(int)syscall(SYS_pidfd_open, pid, 0), POLLIN, 0};
}

static void watch(pid_t tool, clockid_t cpu, double start)
{
    struct pollfd ends[] = {watch_end(tool), {.fd = -1}};
    pid_t program = 0;
    double program_end = 0;
    printf("{\"looks\": [");
    for (const char *comma = ""; !ends[0].revents; comma = ",") {
        printf("%s{\"time\": %f, \"cpu\": %.9f, \"peak\": %ld}", comma,
               read_clock(CLOCK_MONOTONIC) - start, read_clock(cpu),
               KIB * read_number(tool, "status", "VmHWM:"));
        if (!program && (program = (pid_t)read_number(tool, "children", "")))
            ends[1] = watch_end(program);
        poll(ends, 2, LOOK_MILLISECONDS);
        if (ends[1].revents) {
            program_end = read_clock(CLOCK_MONOTONIC) - start;
            ends[1].fd = -1;
        }
    }
    double end = read_clock(CLOCK_MONOTONIC) - start;
    printf("], \"program\": %d, \"programEnd\": %f, \"end\": %f", program,
           program_end > 0 ? program_end : end, end);
}

int main(int argc, char **argv)
{
    double start = read_clock(CLOCK_MONOTONIC);
    pid_t tool = argc > 1 ? fork() : -1;
    if (tool == 0) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
        execvp(argv[1], argv + 1);
        perror(argv[1]);
        _exit(NOT_FOUND);
    }
    clockid_t cpu;
    if (tool < 0 || clock_getcpuclockid(tool, &cpu) != 0)
        return 1;
    watch(tool, cpu, start);
    /* Its clock can be read until it is waited for. */
    double own = read_clock(cpu);
    int status = 1;
    struct rusage all = {0};
    wait4(tool, &status, 0, &all);
    printf(", \"cpu\": %f, \"cpuWithChildren\": %f}\n", own,
           seconds_of(all.ru_utime) + seconds_of(all.ru_stime));
    return status != 0;
}
