#include "launch/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct launch {
    char *program;
    pid_t pid;
    int gate; /* a byte to the child lets it exec; an errno comes back if it cannot */
    bool released;
    bool ended;
    int wait_status;
};

static ssize_t receive(int socket, void *bytes, size_t size)
{
    ssize_t got;
    do
        got = recv(socket, bytes, size, MSG_WAITALL);
    while (got < 0 && errno == EINTR);
    return got;
}

static _Noreturn void run_child(int gate, char *const *command, char *const *environment)
{
    char go;
    if (receive(gate, &go, sizeof go) != sizeof go)
        _exit(LAUNCH_FAILED);
    /* As in `env`, the search is in the program's own PATH. */
    environ = (char **)environment;
    execvp(command[0], command);
    int number = errno;
    send(gate, &number, sizeof number, MSG_NOSIGNAL);
    _exit(number == ENOENT ? LAUNCH_NOT_FOUND : LAUNCH_NOT_EXECUTABLE);
}

struct error *launch_start(char *const *command, char *const *environment, struct launch **launch)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_from_errno(errno, "cannot start '%s'", command[0]);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        run_child(ends[1], command, environment);
    }
    close_descriptor_at(&ends[1]);
    if (pid < 0) {
        close_descriptor_at(&ends[0]);
        return error_from_errno(errno, "cannot start '%s'", command[0]);
    }
    /* If we were started with SIGCHLD ignored, the kernel would throw the exit status away. */
    signal(SIGCHLD, SIG_DFL);
    *launch = allocate(sizeof **launch);
    **launch = (struct launch){.program = text_copy(command[0]), .pid = pid, .gate = ends[0]};
    return NULL;
}

pid_t launch_pid(const struct launch *launch)
{
    return launch->pid;
}

static void wait_for_child(struct launch *launch)
{
    while (waitpid(launch->pid, &launch->wait_status, 0) < 0 && errno == EINTR)
        continue;
    launch->ended = true;
}

static const char *exec_fix(const char *program, int number)
{
    bool is_path = strchr(program, '/');
    if (number == ENOENT && is_path && access(program, F_OK) == 0)
        return "The file is there, but its interpreter (the #! line, or the ELF loader) is not.";
    if (number == ENOENT)
        return is_path ? "Check the path." : "Check the name, or give a path such as ./NAME.";
    if (number == EACCES && !is_path)
        return "Either it is not executable, or it is missing and a folder in PATH is closed to "
               "you.";
    if (number == EACCES)
        return "Check that it is a file that you may execute (chmod +x).";
    return "Check that it runs without jitsight.";
}

struct error *launch_release(struct launch *launch, enum launch_status *status)
{
    launch->released = true;
    int number;
    /* A child that a signal has ended meanwhile is reaped like any other. */
    bool failed = send(launch->gate, "", 1, MSG_NOSIGNAL) == 1 &&
                  receive(launch->gate, &number, sizeof number) == sizeof number;
    close_descriptor_at(&launch->gate);
    if (!failed)
        return NULL;
    wait_for_child(launch);
    *status = number == ENOENT ? LAUNCH_NOT_FOUND : LAUNCH_NOT_EXECUTABLE;
    return error_with_fix(error_from_errno(number, "cannot run '%s'", launch->program), "%s",
                          exec_fix(launch->program, number));
}

void launch_leave_streams(void)
{
    AUTO_CLOSE int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing > STDERR_FILENO) {
        dup2(nothing, STDIN_FILENO);
        dup2(nothing, STDOUT_FILENO);
    }
}

/*
 * Waiting also shows the stops of a child that a sampler's thread traces, whatever is asked for.
 * Those are the sampler's, so we look first, and collect nothing but ends.
 */
static siginfo_t peek(idtype_t kind, pid_t pid, int events)
{
    siginfo_t state = {0};
    waitid(kind, pid, &state, events | WNOHANG | WNOWAIT | __WNOTHREAD);
    return state.si_code == CLD_TRAPPED ? (siginfo_t){0} : state;
}

bool launch_reap(struct launch *launch)
{
    if (!launch->ended && peek(P_PID, launch->pid, WEXITED).si_pid)
        wait_for_child(launch);
    for (pid_t pid; (pid = peek(P_ALL, 0, WEXITED).si_pid);) {
        if (pid == launch->pid && !launch->ended)
            wait_for_child(launch);
        else if (waitpid(pid, NULL, WNOHANG) != pid)
            break;
    }
    return launch->ended;
}

int launch_stop_signal(const struct launch *launch)
{
    return launch->ended ? 0 : peek(P_PID, launch->pid, WSTOPPED).si_status;
}

bool launch_has_ended(const struct launch *launch)
{
    return launch->ended;
}

int launch_exit_status(const struct launch *launch)
{
    int status = launch->wait_status;
    return WIFSIGNALED(status) ? SIGNAL_STATUS_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

void launch_free(struct launch *launch)
{
    if (!launch)
        return;
    close_descriptor_at(&launch->gate);
    if (!launch->released && !launch->ended) {
        kill(launch->pid, SIGKILL);
        wait_for_child(launch);
    }
    free(launch->program);
    free(launch);
}
