#include "own_recorder.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <unistd.h>

#include "library.h"
#include "own_spawn.h"
#include "sender_guard.h"
#include "sender_link.h"

#define NANOSECONDS_TO_WAIT UINT64_C(10000000000)
#define MILLISECONDS_BETWEEN_LOOKS 1
#define LINE_SIZE 1024
#define PREFIX "jitsight: "

/* Joins the lines of `reason`. Says nothing into a broken pipe, which would raise a signal. */
static void complain(const char *reason)
{
    char line[LINE_SIZE];
    char *at = stpcpy(line, PREFIX "no recorder was started: ");
    if (strncmp(reason, PREFIX, strlen(PREFIX)) == 0)
        reason += strlen(PREFIX);
    for (; *reason && at < line + sizeof line - 1; reason++) {
        if ((unsigned char)*reason > ' ')
            *at++ = *reason;
        else if (at[-1] != ' ')
            *at++ = ' ';
    }
    at -= at[-1] == ' ';
    *at++ = '\n';
    struct pollfd stream = {STDERR_FILENO, POLLOUT, 0};
    if (poll(&stream, 1, 0) == 1 && stream.revents == POLLOUT)
        dprintf(STDERR_FILENO, "%.*s", (int)(at - line), line);
}

/* A recorder invites us only once it is sampling. If it ends instead, it has said why. */
static int await_invitation(int errors, uint32_t invitation)
{
    char said[LINE_SIZE] = "";
    size_t size = 0;
    uint64_t deadline = sender_now() + NANOSECONDS_TO_WAIT;
    while (atomic_load(&library_anchor.invitation) == invitation || !library_has_recorder()) {
        if (sender_now() > deadline) {
            complain("it did not attach within ten seconds, and may yet do so.");
            return ETIMEDOUT;
        }
        if (poll(&(struct pollfd){errors, POLLIN, 0}, 1, MILLISECONDS_BETWEEN_LOOKS) != 1)
            continue;
        ssize_t got = recv(errors, said + size, sizeof said - 1 - size, MSG_DONTWAIT);
        if (got <= 0) {
            complain(size ? said : "it ended without a word.");
            return EIO;
        }
        size += got;
    }
    return 0;
}

static int run(const struct own_command *command)
{
    uint32_t invitation = atomic_load(&library_anchor.invitation);
    int errors = own_spawn(command);
    int failure = errors < 0 ? errno : await_invitation(errors, invitation);
    if (errors < 0)
        complain("no process could be made for it. Raise ulimit -u or -n.");
    else
        close(errors);
    return failure;
}

static int start(const char *output, const char *options)
{
    struct own_command command;
    int failure = own_command_make(&command, output ? output : secure_getenv("JITSIGHT_OUTPUT"),
                                   options ? options : secure_getenv("JITSIGHT_OPTIONS"));
    if (failure == ENOENT)
        complain("the jitsight program was not found. Set JITSIGHT_PROGRAM, or put it in PATH.");
    else if (failure)
        complain("memory is short.");
    else
        failure = run(&command);
    own_command_free(&command);
    return failure;
}

int own_recorder_start(const char *output, const char *options)
{
    /* The process in which a thread is starting one: in a forked child, none is. */
    static _Atomic pid_t starter;
    if (getauxval(AT_SECURE))
        return EPERM;
    struct sender_guard guard = sender_guard_begin();
    while (atomic_exchange(&starter, getpid()) == getpid())
        poll(NULL, 0, MILLISECONDS_BETWEEN_LOOKS);
    int failure = library_has_recorder() ? 0 : start(output, options);
    atomic_store(&starter, 0);
    sender_guard_end(guard);
    return failure;
}

/* In place: a shell has a setenv of its own, which does not work before its main. */
static void hand_down_recorder(void)
{
    static char entry[sizeof CHANNEL_VARIABLE + CHANNEL_RECORDER_SIZE + 1];
    char **to = environ;
    for (char **from = environ; *from; from++) {
        if (!own_entry_sets(*from, OWN_STARTUP_VARIABLE) &&
            !own_entry_sets(*from, CHANNEL_VARIABLE))
            *to++ = *from;
    }
    snprintf(entry, sizeof entry, "%s=%s", CHANNEL_VARIABLE, library_anchor.recorder);
    /* Whoever looks for the auxiliary vector behind the entries needs their number to stay. */
    while (*to)
        *to++ = entry;
}

void own_recorder_start_if_asked(void)
{
    const char *asked = secure_getenv(OWN_STARTUP_VARIABLE);
    if (!asked || strcmp(asked, "1") != 0)
        return;
    struct sender_guard guard = sender_guard_begin();
    if (library_has_recorder() && sender_link_knock(&library_sender))
        complain("this process has one already.");
    else
        own_recorder_start(NULL, NULL);
    hand_down_recorder();
    sender_guard_end(guard);
}
