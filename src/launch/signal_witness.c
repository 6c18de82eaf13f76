#include "launch/signal_witness.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "launch/scratch_directory.h"

#define WITNESS_NAME "signal-witness"
#define PATIENCE_MILLISECONDS 1000
#define LONGEST_COMMAND_LINE (16 * MIB)
#define NO_SENDER (-1)

/* A signal to all that bear our name or command line must not look like one to the group. */
static void take_own_name(void)
{
    prctl(PR_SET_NAME, WITNESS_NAME);
    CLEANUP(buffer_free) struct buffer line = {0};
    error_free(file_read("/proc/self/cmdline", LONGEST_COMMAND_LINE, &line));
    if (line.size > sizeof WITNESS_NAME &&
        strcmp(buffer_text(&line), program_invocation_name) == 0) {
        memset(program_invocation_name, 0, line.size);
        memcpy(program_invocation_name, WITNESS_NAME, sizeof WITNESS_NAME);
    }
}

static void close_all_but(int kept)
{
    DIR *directory = opendir("/proc/self/fd");
    if (!directory)
        _exit(EXIT_FAILURE);
    for (const struct dirent *entry; (entry = readdir(directory));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);
        if (entry->d_name[0] != '.' && descriptor != kept && descriptor != dirfd(directory))
            close(descriptor);
    }
    closedir(directory);
}

/* Answers each signal number with who sent that signal, if it is pending. */
static void testify(int socket)
{
    for (int number; recv(socket, &number, sizeof number, 0) == sizeof number;) {
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, number);
        siginfo_t seen;
        pid_t sender =
            sigtimedwait(&asked, &seen, &(struct timespec){0}) == number ? seen.si_pid : NO_SENDER;
        send(socket, &sender, sizeof sender, MSG_NOSIGNAL);
    }
}

/* The program's VM may still make files in the folder, so that stays for as long as it runs. */
static void tidy_after(pid_t program, const char *scratch_directory)
{
    AUTO_CLOSE int end = (int)syscall(SYS_pidfd_open, program, 0);
    if (end < 0 ? errno == ESRCH : poll(&(struct pollfd){end, POLLIN, 0}, 1, -1) == 1)
        scratch_directory_remove(text_copy(scratch_directory));
}

static _Noreturn void become_witness(int socket, pid_t program, const char *scratch_directory)
{
    close_all_but(socket);
    take_own_name();
    testify(socket);
    /* A recorder that ends in good order kills us first. */
    if (scratch_directory)
        tidy_after(program, scratch_directory);
    _exit(EXIT_SUCCESS);
}

struct signal_witness signal_witness_start(pid_t program, const char *scratch_directory)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return (struct signal_witness){.socket = -1};
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    /* The kernel signals a group's newest member first: the witness knows before we can ask. */
    pid_t pid = fork();
    if (pid == 0)
        become_witness(ends[1], program, scratch_directory);
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    if (pid < 0)
        close_descriptor_at(&ends[0]);
    return (struct signal_witness){.pid = pid, .socket = ends[0]};
}

enum testimony signal_witness_ask(struct signal_witness *witness, int number, pid_t sender)
{
    if (witness->socket < 0)
        return WITNESS_SILENT;
    /* It shares the fate of a group that was stopped, even if only we were continued. */
    siginfo_t state = {0};
    if (waitid(P_PID, witness->pid, &state, WSTOPPED | WNOHANG) == 0 && state.si_pid)
        kill(witness->pid, SIGCONT);
    struct pollfd answer = {.fd = witness->socket, .events = POLLIN};
    pid_t seen;
    if (send(witness->socket, &number, sizeof number, MSG_NOSIGNAL) == sizeof number &&
        poll(&answer, 1, PATIENCE_MILLISECONDS) == 1 &&
        recv(witness->socket, &seen, sizeof seen, 0) == sizeof seen)
        return seen == sender ? WITNESS_SAW_IT : WITNESS_DID_NOT;
    signal_witness_stop(witness);
    return WITNESS_SILENT;
}

void signal_witness_stop(struct signal_witness *witness)
{
    if (witness->socket < 0)
        return;
    /* If it has been reaped with the program's orphans, its pid is no longer ours to use. */
    if (waitpid(witness->pid, NULL, WNOHANG) == 0) {
        kill(witness->pid, SIGKILL);
        waitpid(witness->pid, NULL, 0);
    }
    close_descriptor_at(&witness->socket);
}
