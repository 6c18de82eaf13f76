#include "own_spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECONDS_TO_WAIT 5

/* A fork that runs none of the program's handlers. With signal 0, only __WALL waits for it. */
static pid_t fork_quietly(int end_signal)
{
    return (pid_t)syscall(SYS_clone, (long)end_signal, 0L, 0L, 0L, 0L);
}

static void keep_only_error_stream(int socket)
{
    dup2(socket, STDERR_FILENO);
    fcntl(STDERR_FILENO, F_SETFD, 0);
    if (syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0) != 0) {
        for (long descriptor = sysconf(_SC_OPEN_MAX); --descriptor > STDERR_FILENO;)
            close((int)descriptor);
    }
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    if (open("/dev/null", O_RDWR) == STDIN_FILENO)
        dup2(STDIN_FILENO, STDOUT_FILENO);
}

/* In a session of its own, so that it outlives a Ctrl-C and completes the file. */
static void become_recorder(const struct own_command *command, int socket)
{
    static const char failure[] = "jitsight: the jitsight program cannot be run.";
    setsid();
    keep_only_error_stream(socket);
    pid_t pid = getpid();
    char go = 0;
    if (write(STDERR_FILENO, &pid, sizeof pid) != sizeof pid ||
        read(STDERR_FILENO, &go, sizeof go) != sizeof go)
        return;
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execve(command->program, command->arguments, command->environment);
    send(STDERR_FILENO, failure, sizeof failure - 1, MSG_NOSIGNAL);
}

/* The child in between ends at once, so that the recorder becomes init's. */
static bool fork_twice(const struct own_command *command, int socket)
{
    pid_t child = fork_quietly(0);
    if (child == 0) {
        if (fork_quietly(SIGCHLD) == 0)
            become_recorder(command, socket);
        syscall(SYS_exit_group, 0);
    }
    if (child > 0)
        waitpid(child, NULL, __WALL);
    return child > 0;
}

/* Yama lets only ancestors trace, unless the process names another. The recorder waits for that. */
static bool let_in(int socket)
{
    pid_t recorder = 0;
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = SECONDS_TO_WAIT},
               sizeof(struct timeval));
    errno = EAGAIN;
    if (recv(socket, &recorder, sizeof recorder, MSG_WAITALL) != sizeof recorder)
        return false;
    prctl(PR_SET_PTRACER, (unsigned long)recorder, 0UL, 0UL, 0UL);
    return send(socket, "", 1, MSG_NOSIGNAL) == 1;
}

int own_spawn(const struct own_command *command)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = fork_twice(command, ends[1]);
    close(ends[1]);
    started = started && let_in(ends[0]);
    int cause = errno;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started)
        return ends[0];
    close(ends[0]);
    errno = cause;
    return -1;
}
