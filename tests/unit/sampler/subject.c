#include "sampler/subject.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "testing.h"

struct subject subject_start(void (*prepare)(void), void (*work)(void))
{
    int ends[2];
    char byte;
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
    pid_t pid = fork();
    assert_true(pid >= 0);
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(ends[0]);
        if (prepare)
            prepare();
        if (write(ends[1], "", 1) == 1 && read(ends[1], &byte, 1) == 1)
            work();
        _exit(0);
    }
    close(ends[1]);
    assert_int_equal(read(ends[0], &byte, 1), 1);
    return (struct subject){.pid = pid, .gate = ends[0]};
}

void subject_release(struct subject *subject)
{
    assert_int_equal(write(subject->gate, "", 1), 1);
}

void subject_end(struct subject *subject)
{
    if (subject->pid) {
        kill(subject->pid, SIGKILL);
        waitpid(subject->pid, NULL, 0);
    }
    subject->pid = 0;
    close_descriptor_at(&subject->gate);
}

void subject_spin(uint64_t nanoseconds)
{
    uint64_t end = clock_read(CLOCK_THREAD_CPUTIME_ID) + nanoseconds;
    while (clock_read(CLOCK_THREAD_CPUTIME_ID) < end) {
        for (volatile int i = 0; i < 100000; i++)
            continue;
    }
}

static void tally_sample(struct tally *tally, const struct news *news)
{
    tally->with_stack += news->sample.stack_size > 0;
    tally->with_kernel += news->sample.kernel_frame_count > 0;
    if (!news->sample.kernel_frame_count)
        tally->last_in_user = news->sample;
    map_put(&tally->samples_by_thread, news->tid,
            map_get(&tally->samples_by_thread, news->tid) + 1);
}

void tally_round(struct tally *tally, struct sampler *sampler)
{
    uint64_t reach = sampler_begin_round(sampler);
    for (struct news news; sampler_next(sampler, &news);) {
        assert_in_range(news.time, tally->last_time, reach);
        tally->last_time = news.time;
        tally->kinds[news.kind]++;
        if (news.kind == NEWS_LOST)
            tally->lost += news.count;
        if (news.kind == NEWS_SAMPLE)
            tally_sample(tally, &news);
    }
}

void tally_until_end(struct tally *tally, struct sampler *sampler, struct subject *subject)
{
    while (subject->pid) {
        poll(&(struct pollfd){.fd = sampler_descriptor(sampler), .events = POLLIN}, 1, 10);
        if (waitpid(subject->pid, NULL, WNOHANG) != 0)
            subject->pid = 0;
        tally_round(tally, sampler);
    }
}

void tally_free(struct tally *tally)
{
    map_free(&tally->samples_by_thread);
}
