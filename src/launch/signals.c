#include "launch/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "launch/signal_witness.h"
#include "target/task_rights.h"

#define MOST_GENERATIONS 256

struct signals {
    struct launch *launch;
    struct signal_witness witness;
    int descriptor;
    sigset_t old_mask;
    bool asked_to_stop; /* and not continued since */
    bool has_followed;  /* the stop that the program is in */
};

static bool is_job_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static bool is_ignored(int number)
{
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static sigset_t signals_to_take(bool launched)
{
    static const int our_own[] = {SIGSEGV, SIGBUS, SIGFPE,  SIGILL,
                                  SIGTRAP, SIGSYS, SIGPIPE, SIGXFSZ};
    static const int harmless[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGWINCH, SIGURG};
    sigset_t set;
    sigfillset(&set);
    for (size_t i = 0; i < COUNT_OF(our_own); i++)
        sigdelset(&set, our_own[i]);
    if (launched)
        return set;
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        sigdelset(&set, harmless[i]);
    /* Under nohup. */
    if (is_ignored(SIGHUP))
        sigdelset(&set, SIGHUP);
    return set;
}

struct error *signals_open(struct launch *launch, const char *scratch_directory,
                           struct signals **signals)
{
    sigset_t taken = signals_to_take(launch);
    int descriptor = signalfd(-1, &taken, SFD_NONBLOCK | SFD_CLOEXEC);
    if (descriptor < 0)
        return error_from_errno(errno, "cannot watch for signals");
    struct signals *opened = allocate(sizeof *opened);
    *opened = (struct signals){.launch = launch, .descriptor = descriptor, .witness.socket = -1};
    sigprocmask(SIG_BLOCK, &taken, &opened->old_mask);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (launch)
        opened->witness = signal_witness_start(launch_pid(launch), scratch_directory);
    *signals = opened;
    return NULL;
}

int signals_descriptor(const struct signals *signals)
{
    return signals->descriptor;
}

static bool is_ours_or_descendant(pid_t pid)
{
    struct task_rights status;
    for (int generation = 0; generation < MOST_GENERATIONS && pid > 0; generation++) {
        if (pid == getpid())
            return true;
        pid = task_rights_read(pid, &status) ? status.parent : 0;
    }
    return false;
}

static bool was_sent_to_group(struct signals *signals, const struct signalfd_siginfo *info)
{
    enum testimony testimony =
        signal_witness_ask(&signals->witness, (int)info->ssi_signo, (pid_t)info->ssi_pid);
    if (testimony != WITNESS_SILENT)
        return testimony == WITNESS_SAW_IT;
    /* The terminal signals whole groups, but tells only a session's leader that it has hung up. */
    return info->ssi_code == SI_KERNEL && (info->ssi_signo != SIGHUP || getsid(0) != getpid());
}

static void pass_on(struct signals *signals, const struct signalfd_siginfo *info)
{
    int number = (int)info->ssi_signo;
    pid_t program = launch_pid(signals->launch);
    if (was_sent_to_group(signals, info)) {
        /* In our place it would have led this group, so making its own would have changed nothing.
         */
        if (getpgrp() == getpid() && getpgid(program) == program)
            kill(-program, number);
        return;
    }
    /* Neither our own CPU limit nor what the program tells its parent is meant for the program. */
    if (info->ssi_code == SI_KERNEL ? number == SIGXCPU
                                    : is_ours_or_descendant((pid_t)info->ssi_pid))
        return;
    if (info->ssi_code == SI_QUEUE)
        sigqueue(program, number, (union sigval){.sival_ptr = (void *)(uintptr_t)info->ssi_ptr});
    else
        kill(program, number);
}

static bool has_terminal(void)
{
    AUTO_CLOSE int terminal = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    return terminal >= 0;
}

/*
 * The shell watches us, not the program, so we stop when the program has: not before, since it may
 * ignore Ctrl-Z or need time to restore the terminal. A stop by a debugger or by SIGSTOP alone is
 * not followed, because whoever continues the program would not know to continue us.
 */
void signals_follow_stop(struct signals *signals)
{
    int cause = signals->launch ? launch_stop_signal(signals->launch) : 0;
    signals->has_followed &= cause != 0;
    if (!cause || signals->has_followed)
        return;
    bool by_job_control = is_job_stop(cause);
    if (!signals->asked_to_stop && !(by_job_control && has_terminal()))
        return;
    int number = by_job_control ? cause : SIGTSTP;
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, number);
    raise(is_ignored(number) ? SIGSTOP : number);
    pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
    pthread_sigmask(SIG_BLOCK, &stop, NULL);
    /* If the shell did not continue us, a sampler did, to let go of a thread: we stop again. */
    sigset_t pending;
    signals->has_followed = sigpending(&pending) == 0 && sigismember(&pending, SIGCONT) == 1;
}

bool signals_handle(struct signals *signals)
{
    bool program_runs = signals->launch && !launch_has_ended(signals->launch);
    bool wants_end = false;
    for (struct signalfd_siginfo info;
         read(signals->descriptor, &info, sizeof info) == sizeof info;) {
        int number = (int)info.ssi_signo;
        if (number == SIGCHLD)
            continue;
        if (program_runs) {
            if (is_job_stop(number) || number == SIGCONT)
                signals->asked_to_stop = number != SIGCONT;
            signals->has_followed &= !is_job_stop(number);
            pass_on(signals, &info);
        } else {
            wants_end = !signals->launch;
        }
    }
    return wants_end;
}

void signals_close(struct signals *signals)
{
    if (!signals)
        return;
    signal_witness_stop(&signals->witness);
    /* What is still pending was meant for a recording that is over, and must not end us now. */
    for (struct signalfd_siginfo info; read(signals->descriptor, &info, sizeof info) > 0;)
        continue;
    close(signals->descriptor);
    pthread_sigmask(SIG_SETMASK, &signals->old_mask, NULL);
    free(signals);
}
