/*
 * scale KIND COUNT: makes so many of one thing, each with the same work, for the recorder to
 * follow.
 *
 *   milliseconds   of spinning, on a shallow stack
 *   threads        all alive at once
 *   processes      all alive at once
 *   functions      of JIT code, named in a perf map
 */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    MILLISECOND = 1000 * 1000,
    TASK_WORK_NS = 1500 * 1000, /* more than a sampling period */
    THREAD_STACK_BYTES = 64 * 1024,
    FUNCTION_BYTES = 16,
};

/* mov ecx, 4096; again: dec ecx; jnz again; ret */
static const uint8_t function_code[] = {0xb9, 0, 0x10, 0, 0, 0xff, 0xc9, 0x75, 0xfc, 0xc3};

static int64_t cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* That clock is a system call, so it is read seldom. */
static void spin(int64_t duration)
{
    for (int64_t end = cpu_time() + duration; cpu_time() < end;) {
        for (int i = 0; i < 100000; i++)
            __asm__ volatile("");
    }
}

/* Each task works in its turn, says so, and stays until the gate closes. */
struct pipes {
    int done[2];
    int gate[2];
};

static void *run_task(void *context)
{
    const struct pipes *pipes = context;
    char byte = 0;
    spin(TASK_WORK_NS);
    if (write(pipes->done[1], &byte, 1) != 1 || read(pipes->gate[0], &byte, 1) != 0)
        exit(1);
    return NULL;
}

static int start_thread(struct pipes *pipes)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
    return pthread_create(&thread, &attributes, run_task, pipes);
}

static int start_process(struct pipes *pipes)
{
    pid_t pid = fork();
    if (pid != 0)
        return pid < 0;
    close(pipes->gate[1]);
    run_task(pipes);
    _exit(0);
}

static int run_tasks(long count, int (*start)(struct pipes *))
{
    static struct pipes pipes;
    if (pipe(pipes.done) != 0 || pipe(pipes.gate) != 0)
        return 1;
    for (char byte; count--;) {
        if (start(&pipes) != 0 || read(pipes.done[0], &byte, 1) != 1)
            return 1;
    }
    close(pipes.gate[1]);
    while (wait(NULL) > 0)
        continue;
    return 0;
}

static int run_functions(long count)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "wx");
    uint8_t *code = mmap(NULL, count * FUNCTION_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!map || code == MAP_FAILED)
        return 1;
    for (long i = 0; i < count; i++) {
        uint8_t *at = memcpy(code + i * FUNCTION_BYTES, function_code, sizeof function_code);
        fprintf(map, "%lx %zx function_%ld\n", (unsigned long)at, sizeof function_code, i);
    }
    fclose(map);
    for (long i = 0; i < count; i++)
        ((void (*)(void))(code + i * FUNCTION_BYTES))();
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long count = strtol(argv[2], NULL, 10);
    if (strcmp(argv[1], "threads") == 0)
        return run_tasks(count, start_thread);
    if (strcmp(argv[1], "processes") == 0)
        return run_tasks(count, start_process);
    if (strcmp(argv[1], "functions") == 0)
        return run_functions(count);
    spin(count * MILLISECOND);
    return 0;
}
