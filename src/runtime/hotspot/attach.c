#include "runtime/hotspot/attach.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "runtime/hotspot/attach_socket.h"
#include "runtime/hotspot/flag_table.h"
#include "runtime/intrusion.h"
#include "target/procfs.h"

#define PROTOCOL_VERSION "1"
#define ANSWER_LIMIT (64 * MIB)
#define READ_BYTES (64 * KIB)
#define SOCKET_LIST_LIMIT (16 * MIB)
#define FIRST_MODERN_VERSION 11
#define LAUNCH_FIX "Start the JVM under `jitsight record`."

static bool is_known_off(struct jvm *jvm, const char *name)
{
    struct vm_flag flag;
    uint8_t value;
    return flag_table_find(jvm, name, &flag) &&
           memory_read(jvm->remote.memory, flag.value, &value, 1) && !value;
}

/* JDK 8 gives its threads no names, but sets its handler only when that thread is there. */
static bool has_signal_thread(const struct jvm *jvm)
{
    pid_t pid = jvm->host->process->pid;
    bool found = jvm->layout.version < FIRST_MODERN_VERSION;
    struct id_vector threads = {0};
    procfs_threads(pid, &threads);
    for (size_t i = 0; !found && i < threads.ids.count; i++) {
        struct task_stat stat;
        found = procfs_stat(pid, threads.ids.items[i], &stat) &&
                strcmp(stat.name, "Signal Dispatch") == 0;
    }
    vector_free(&threads.ids);
    return found;
}

/* Cleaners of /tmp remove it. Later JDKs then make a new one. */
static bool has_lost_socket(const struct jvm *jvm)
{
    const struct process *process = jvm->host->process;
    if (jvm->layout.version >= FIRST_MODERN_VERSION)
        return false;
    AUTO_FREE char *sockets = procfs_text(process->pid, "net/unix", SOCKET_LIST_LIMIT);
    AUTO_FREE char *name = text_format("/" ATTACH_SOCKET_NAME ".tmp\n", process->inner_pid);
    return strstr(sockets, name) != NULL;
}

/* SIGQUIT ends a JVM that has no handler, and makes one that will not listen print its threads. */
static struct error *check_signal_is_safe(struct jvm *jvm)
{
    if (flag_table_is_on(jvm, "DisableAttachMechanism"))
        return error_with_fix(error_new("it runs with -XX:+DisableAttachMechanism"), LAUNCH_FIX);
    if (flag_table_is_on(jvm, "ReduceSignalUsage"))
        return error_with_fix(error_new("it runs with -Xrs, and does not listen"), LAUNCH_FIX);
    if (!is_known_off(jvm, "DisableAttachMechanism") || !is_known_off(jvm, "ReduceSignalUsage"))
        return error_with_fix(error_new("we cannot read whether it would survive the signal"),
                              "Run `jcmd PID VM.version` first, if you know that it does.");
    pid_t pid = jvm->host->process->pid;
    TRY(intrusion_check_running(pid));
    if (!intrusion_has_handler(pid, SIGQUIT) || !has_signal_thread(jvm))
        return error_with_fix(error_new("it is still starting"), "Try again a moment later.");
    if (has_lost_socket(jvm))
        return error_with_fix(error_new("its socket in /tmp was deleted"), "Restart the JVM.");
    return NULL;
}

static struct error *open_connection(struct jvm *jvm, int *connection)
{
    struct error *error =
        attach_socket_connect(jvm->host->process, ATTACH_IF_LISTENING, connection);
    if (!error || error->number != ENOENT)
        return error;
    error_free(error);
    TRY(check_signal_is_safe(jvm));
    return attach_socket_connect(jvm->host->process, ATTACH_BY_SIGNAL, connection);
}

static struct error *send_command(int connection, struct attach_command command)
{
    CLEANUP(buffer_free) struct buffer request = {0};
    buffer_add(&request, PROTOCOL_VERSION, sizeof PROTOCOL_VERSION);
    for (size_t i = 0; i < COUNT_OF(command.words); i++) {
        buffer_add_text(&request, command.words[i] ? command.words[i] : "");
        buffer_add_byte(&request, 0);
    }
    if (send(connection, request.bytes, request.size, MSG_NOSIGNAL) != (ssize_t)request.size)
        return error_from_errno(errno, "cannot write to its socket");
    return NULL;
}

static struct error *receive_all(int connection, uint64_t deadline, struct buffer *answer)
{
    for (uint64_t now; (now = clock_now()) < deadline;) {
        struct pollfd wanted = {.fd = connection, .events = POLLIN};
        poll(&wanted, 1, (int)((deadline - now) / MILLISECOND) + 1);
        ssize_t got = recv(connection, buffer_room(answer, READ_BYTES), READ_BYTES, 0);
        if (got == 0)
            return NULL;
        if (got < 0 && errno != EAGAIN && errno != EINTR)
            return error_from_errno(errno, "cannot read from its socket");
        answer->size += MAX(got, 0);
        if (answer->size > ANSWER_LIMIT)
            return error_new("its answer has no end");
    }
    return error_with_fix(error_new("it did not answer in time"),
                          "Try again when it is less busy.");
}

struct error *attach_ask(struct jvm *jvm, struct attach_command command, uint64_t patience,
                         struct buffer *answer)
{
    AUTO_CLOSE int connection = -1;
    TRY(open_connection(jvm, &connection));
    TRY(send_command(connection, command));
    TRY(receive_all(connection, clock_now() + patience, answer));
    bool succeeded = text_starts_with(buffer_text(answer), "0\n");
    buffer_consume(answer, strcspn(buffer_text(answer), "\n") + 1);
    if (succeeded)
        return NULL;
    const char *reason = buffer_text(answer);
    return error_new("it refused%s%.*s", *reason ? ": " : "",
                     (int)MIN(strcspn(reason, "\n"), ATTACH_QUOTE_LIMIT), reason);
}
