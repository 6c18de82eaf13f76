#include "runtime/hotspot/attach_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "target/task_rights.h"

#define TRIGGER_NAME ".attach_pid%d"
#define LISTEN_PATIENCE (5 * SECOND)
#define CHILD_PATIENCE (LISTEN_PATIENCE + 2 * SECOND)
#define EFFECTIVE 1

/* Made before the fork: the child of a program with threads may only make system calls. */
struct errand {
    const struct process *process;
    enum attach_manner manner;
    int connection;
    uid_t uid;
    gid_t gid;
    struct sockaddr_un address; /* both names are relative to /tmp */
    char trigger[32];
};

static void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = MILLISECOND}, NULL);
}

/* JDK 8 also refuses root, and any other group. */
static bool become_owner(const struct errand *errand)
{
    uid_t uid = errand->uid;
    gid_t gid = errand->gid;
    if (geteuid() != 0)
        return true;
    /* A user namespace may forbid it, and then has no groups of ours to drop. */
    return (syscall(SYS_setgroups, 0, NULL) == 0 || errno == EPERM) &&
           syscall(SYS_setresgid, gid, gid, gid) == 0 && syscall(SYS_setresuid, uid, uid, uid) == 0;
}

/* These return an errno. A socket that an earlier process of this id has left is as none. */
static int try_connect(const struct errand *errand)
{
    struct stat status;
    if (lstat(errand->address.sun_path, &status) != 0)
        return errno;
    if (!S_ISSOCK(status.st_mode) || status.st_uid != errand->uid)
        return EEXIST;
    if (connect(errand->connection, (const struct sockaddr *)&errand->address,
                sizeof errand->address) == 0)
        return 0;
    return errno == ECONNREFUSED ? ENOENT : errno;
}

static int signal_and_connect(const struct errand *errand)
{
    if (kill(errand->process->pid, SIGQUIT) != 0)
        return errno;
    for (uint64_t deadline = clock_now() + LISTEN_PATIENCE; clock_now() < deadline; nap()) {
        int failure = try_connect(errand);
        if (failure != ENOENT)
            return failure;
    }
    return ETIMEDOUT;
}

static int run_errand(const struct errand *errand)
{
    int root = errand->process->root;
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    if (!become_owner(errand) || (root < 0 ? chdir("/") : fchdir(root)) != 0 || chdir("tmp") != 0)
        return errno;
    if (errand->manner == ATTACH_IF_LISTENING)
        return try_connect(errand);
    struct stat status;
    bool is_ours = mknod(errand->trigger, S_IFREG | S_IRUSR | S_IWUSR, 0) == 0;
    if ((!is_ours && errno != EEXIST) || lstat(errand->trigger, &status) != 0)
        return errno;
    /* The JVM would take no notice of another's file, and print its threads. */
    bool counts = S_ISREG(status.st_mode) && status.st_uid == errand->uid;
    int failure = counts ? signal_and_connect(errand) : EEXIST;
    if (is_ours)
        unlink(errand->trigger);
    return failure;
}

/* The JVM's user could stop the child, or give it a file system that never answers. */
static int await_child(pid_t child)
{
    int status;
    for (uint64_t deadline = clock_now() + CHILD_PATIENCE; clock_now() < deadline; nap()) {
        pid_t ended = waitpid(child, &status, WNOHANG);
        if (ended < 0)
            return errno;
        if (ended)
            return WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
    }
    kill(child, SIGKILL);
    return ETIMEDOUT;
}

static struct error *explain(int failure)
{
    struct error *error = error_from_errno(failure, "cannot reach its attach socket");
    if (failure == ETIMEDOUT)
        return error_with_fix(error, "Try again when it is less busy.");
    if (failure == EEXIST)
        return error_with_fix(error, "Remove the stranger's .java_pid or .attach_pid from /tmp.");
    return error_with_fix(error, "Run as its user or as root, and let it write to /tmp.");
}

struct error *attach_socket_connect(const struct process *process, enum attach_manner manner,
                                    int *connection)
{
    struct task_rights owner;
    if (!task_rights_read(process->pid, &owner))
        return explain(ESRCH);
    AUTO_CLOSE int made = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct errand errand = {.process = process,
                            .manner = manner,
                            .connection = made,
                            .uid = owner.uids[EFFECTIVE],
                            .gid = owner.gids[EFFECTIVE],
                            .address.sun_family = AF_UNIX};
    snprintf(errand.address.sun_path, sizeof errand.address.sun_path, ATTACH_SOCKET_NAME,
             process->inner_pid);
    snprintf(errand.trigger, sizeof errand.trigger, TRIGGER_NAME, process->inner_pid);
    pid_t child = made < 0 ? -1 : fork();
    if (child == 0)
        _exit(run_errand(&errand));
    int failure = child < 0 ? errno : await_child(child);
    if (failure)
        return explain(failure);
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(made, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.pid != process->pid)
        return explain(EEXIST);
    *connection = fcntl(made, F_DUPFD_CLOEXEC, 0);
    return *connection < 0 ? explain(errno) : NULL;
}
