#include "cli/checkup.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "sampler/event.h"
#include "sampler/sampler.h"

#define TRIAL_TIME (5 * SECOND)
#define PAUSE_MICROSECONDS 2000

static _Noreturn void spin(pid_t parent)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    while (getppid() == parent)
        continue;
    _exit(EXIT_FAILURE);
}

static struct error *await_sample(struct sampler *sampler)
{
    for (uint64_t end = clock_now() + TRIAL_TIME; clock_now() < end; usleep(PAUSE_MICROSECONDS)) {
        sampler_begin_round(sampler);
        for (struct news news; sampler_next(sampler, &news);) {
            if (news.kind == NEWS_SAMPLE && news.sample.stack_size)
                return NULL;
            if (news.kind == NEWS_NOTE)
                return error_with_fix(error_new("%s", news.reason->cause), "%s", news.reason->fix);
        }
    }
    return error_with_fix(error_new("ptrace is allowed, but gives no samples"),
                          "Run on Linux itself, outside this sandbox.");
}

static struct error *sample_child(pid_t child)
{
    struct sampler_options options = {.kind = SAMPLER_SUSPEND,
                                      .event = events[0].name,
                                      .interval = SECOND / EVENT_DEFAULT_RATE,
                                      .pid = child};
    struct sampler *sampler;
    TRY(sampler_open(&options, &sampler));
    struct error *error = await_sample(sampler);
    sampler_close(sampler);
    return error;
}

struct error *checkup_try_suspend(void)
{
    pid_t parent = getpid();
    pid_t child = fork();
    if (child < 0)
        return error_from_errno(errno, "cannot start a process to try it on");
    if (child == 0)
        spin(parent);
    struct error *error = sample_child(child);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return error;
}
