#include "runtime/node/inspector_port.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "runtime/intrusion.h"
#include "runtime/node/launch.h"
#include "runtime/node/signal_watchers.h"
#include "target/procfs.h"
#include "target/task_rights.h"

#define DEFAULT_PORT 9229
#define OPEN_PATIENCE (10 * SECOND)
#define CLOSE_PATIENCE (10 * SECOND)
#define WAKE_PATIENCE (2 * SECOND)
#define PAUSE_MICROSECONDS 10000
#define PROC_FILE_LIMIT (4 * MIB)
#define DECIMAL 10

/* Under these the inspector would not open, or we could not get in to close it. */
static const char *const hostile_options[] = {"--disable-sigusr1", "--inspect-publish-uid",
                                              "--permission", "--experimental-permission",
                                              "--no-addons"};

/* Those of NODE_OPTIONS, and then of the command, each with a space before it. */
static void read_options(pid_t pid, struct buffer *options)
{
    AUTO_FREE char *variable = procfs_variable(pid, "NODE_OPTIONS");
    buffer_add_format(options, " %s ", variable ? variable : "");
    procfs_read(pid, "cmdline", PROC_FILE_LIMIT, options);
    for (size_t at = 0; at < options->size; at++) {
        if (!options->bytes[at] || options->bytes[at] == '_')
            options->bytes[at] = options->bytes[at] ? '-' : ' ';
    }
}

/* "--inspect", "--inspect-brk" and "--inspect-port" all take "=[HOST:]PORT". 0 is any. */
static unsigned configured_port(const char *options)
{
    unsigned port = DEFAULT_PORT;
    for (const char *at = options; (at = strstr(at, " --inspect"));) {
        bool may_stand_apart = text_starts_with(++at, "--inspect-port ");
        const char *value = at + strcspn(at, "= ");
        if (*value != '=' && !may_stand_apart)
            continue;
        const char *end = value + 1 + strcspn(value + 1, " ");
        const char *digits = end;
        while (digits[-1] >= '0' && digits[-1] <= '9')
            digits--;
        if (digits < end && (digits == value + 1 || digits[-1] == ':'))
            port = strtoul(digits, NULL, DECIMAL);
    }
    return port;
}

/* In another network, the same address is someone else's. */
static struct error *check_network(pid_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%d/ns/net", pid);
    struct stat theirs;
    struct stat ours;
    if (stat(path, &theirs) == 0 && stat("/proc/self/ns/net", &ours) == 0 &&
        theirs.st_ino == ours.st_ino)
        return NULL;
    return error_with_fix(error_new("it has a network of its own"),
                          "Run jitsight there, with `nsenter -t %d -n`.", pid);
}

static struct error *check_options(const char *options)
{
    for (size_t i = 0; i < COUNT_OF(hostile_options); i++) {
        AUTO_FREE char *word = text_format(" %s", hostile_options[i]);
        if (strstr(options, word))
            return error_with_fix(error_new("it runs with %s", hostile_options[i]),
                                  "Start it without that.");
    }
    return NULL;
}

/* The kernel may hide what a thread waits for. */
static bool is_blocked(pid_t pid)
{
    AUTO_FREE char *wait = procfs_text(pid, "wchan", PROC_FILE_LIMIT);
    return strlen(wait) > 1 && !strstr(wait, "ep_poll") && !strstr(wait, "epoll");
}

/* A cluster's workers start with this variable. */
static bool leads_cluster(pid_t pid)
{
    struct id_vector processes = {0};
    procfs_processes(&processes);
    bool found = false;
    vector_each (other, &processes.ids) {
        struct task_rights status;
        if (found || !task_rights_read(*other, &status) || status.parent != pid)
            continue;
        AUTO_FREE char *number = procfs_variable(*other, "NODE_UNIQUE_ID");
        found = number != NULL;
    }
    vector_free(&processes.ids);
    return found;
}

/*
 * The signal ends a process that has no handler, and many that have their own. A blocked one would
 * open when we have gone.
 */
static struct error *check_signal_is_safe(struct process *process)
{
    pid_t pid = process->pid;
    TRY(intrusion_check_running(pid));
    if (!intrusion_has_handler(pid, SIGUSR1))
        return error_with_fix(error_new("it does not listen for SIGUSR1"), NODE_LAUNCH_FIX);
    if (signal_is_watched(process, SIGUSR1))
        return error_with_fix(error_new("the program takes SIGUSR1 for itself"), NODE_LAUNCH_FIX);
    if (leads_cluster(pid))
        return error_with_fix(
            error_new("it leads a cluster, and would leave each worker's inspector open"),
            "Attach to one of its workers.");
    for (uint64_t end = clock_now() + WAKE_PATIENCE; is_blocked(pid); usleep(PAUSE_MICROSECONDS))
        if (clock_now() > end)
            return error_with_fix(error_new("its main thread is blocked in a system call"),
                                  "Try again when it runs.");
    return NULL;
}

/* A worker that starts a server at this moment looks the same, but not on the inspector's port. */
static bool find_new(pid_t pid, const struct listeners *before, unsigned expected,
                     struct listener *found)
{
    CLEANUP(listeners_free) struct listeners now = {0};
    listeners_read(pid, &now);
    size_t count = 0;
    vector_each (listener, &now.all) {
        if (listeners_have(before, listener->inode) ||
            !listeners_new_loop_has(pid, before, &now, listener))
            continue;
        if (listener->port == expected) {
            *found = *listener;
            return true;
        }
        /* "localhost" gives two sockets, with one port. */
        count += !count || listener->port != found->port;
        *found = *listener;
    }
    return count == 1;
}

struct error *inspector_port_open(struct process *process, struct inspector_port *port)
{
    pid_t pid = process->pid;
    CLEANUP(buffer_free) struct buffer options = {0};
    CLEANUP(listeners_free) struct listeners before = {0};
    read_options(pid, &options);
    TRY(check_network(pid));
    TRY(check_options(buffer_text(&options)));
    unsigned expected = configured_port(buffer_text(&options));
    listeners_read(pid, &before);
    vector_each (listener, &before.all) {
        if (listener->port == expected) {
            *port = (struct inspector_port){*listener, .was_open = true};
            return NULL;
        }
    }
    TRY(check_signal_is_safe(process));
    if (kill(pid, SIGUSR1) != 0)
        return error_with_fix(error_from_errno(errno, "cannot signal it"), "Run as its user.");
    port->was_open = false;
    for (uint64_t end = clock_now() + OPEN_PATIENCE; clock_now() < end; usleep(PAUSE_MICROSECONDS))
        if (find_new(pid, &before, expected, &port->listener))
            return NULL;
    return error_with_fix(
        error_new("SIGUSR1 opened no inspector: its port is taken, it is open on a port that the "
                  "options do not give, the program takes that signal, or it is in a long native "
                  "call, after which the inspector will open and stay open"),
        NODE_LAUNCH_FIX);
}

bool inspector_port_has_closed(pid_t pid, const struct inspector_port *port)
{
    for (uint64_t end = clock_now() + CLOSE_PATIENCE; clock_now() < end;
         usleep(PAUSE_MICROSECONDS)) {
        CLEANUP(listeners_free) struct listeners now = {0};
        listeners_read(pid, &now);
        if (!listeners_have(&now, port->listener.inode))
            return true;
    }
    return false;
}
