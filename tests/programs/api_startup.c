/*
 * Profiled with no wrapper. It links the library, or with -DPRELOADED knows nothing of it. The
 * argument names the situation.
 */
#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api_work.h"

WORKER(before_main)
WORKER(first_part)
WORKER(second_part)
WORKER(in_child)

#define WORK(worker)      \
    FOR_SECONDS (0.15) {  \
        (worker)(100000); \
    }

static __attribute__((constructor)) void prepare(void)
{
    WORK(before_main)
}

static void plain(void)
{
    WORK(first_part)
    puts("worked");
}

/* Run with SIGCHLD blocked, so that one from before main would still be pending. */
static void looks_around(void)
{
    sigset_t pending;
    sigpending(&pending);
    printf("signal %d\n", sigismember(&pending, SIGCHLD));
    printf("children %d\n", waitpid(-1, NULL, WNOHANG | __WALL) != -1 || errno != ECHILD);
    const char *const folders[] = {"/proc/self/fd", "/proc/self/task"};
    for (int i = 0; i < 2; i++) {
        int entries = 0;
        DIR *folder = opendir(folders[i]);
        while (readdir(folder))
            entries++;
        closedir(folder);
        printf("%s %d\n", folders[i], entries);
    }
}

static void closes_streams(void)
{
    for (int descriptor = 1; descriptor <= 3; descriptor++)
        close(descriptor);
    getchar();
}

static void child(void)
{
    WORK(in_child)
}

static void parent(void)
{
    if (fork() == 0)
        execl("/proc/self/exe", "child", "child", (char *)NULL);
    wait(NULL);
}

static void two_parts(void)
{
    WORK(first_part)
    wait_for_recorder();
    WORK(second_part)
}

#ifndef PRELOADED
static void starts_itself(void)
{
    struct jitsight_start_options options = {sizeof options, "own-%p.jitsight", "-F 500"};
    int started = jitsight_start(&options);
    WORK(first_part)
    int stopped = jitsight_stop();
    WORK(second_part)
    printf("%d %d\n", started, stopped);
}
#endif

int main(int count, char **arguments)
{
    static const struct situation situations[] = {
        SITUATION(plain),
        SITUATION(looks_around),
        SITUATION(closes_streams),
        SITUATION(child),
        SITUATION(parent),
        SITUATION(two_parts),
#ifndef PRELOADED
        SITUATION(starts_itself),
#endif
        {0},
    };
    return count == 2 ? situation_run(situations, arguments[1]) : 2;
}
