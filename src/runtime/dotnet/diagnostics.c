#include "runtime/dotnet/diagnostics.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "target/procfs.h"

#define MAGIC "DOTNET_IPC_V1"
#define HEADER_BYTES 20
#define FORMAT_NETTRACE 1
#define UNKNOWN_COMMAND 0x80131385
#define PATIENCE_SECONDS 5
#define STAT_LIMIT (64 * KIB)
/* In /proc/PID/stat, counted from the name. */
#define START_TIME_FIELD 20

/* A set in the low byte, and one of its commands in the high one. */
enum command {
    STOP_TRACING = 0x0102,
    COLLECT_TRACING_2 = 0x0302,
    COLLECT_TRACING_3 = 0x0402, /* from .NET 9: it can do without stacks */
    ANSWER_OK = 0x00ff
};

/* The socket is named for the process's id and its start, in the kernel's ticks. */
static struct error *find_socket(const struct process *process, int *place)
{
    CLEANUP(buffer_free) struct buffer stat = {0};
    AUTO_FREE char *stat_path = text_format("/proc/%d/stat", process->pid);
    TRY(file_read(stat_path, STAT_LIMIT, &stat));
    const char *field = strrchr(buffer_text(&stat), ')');
    for (int i = 0; field && i < START_TIME_FIELD; i++)
        field = strchr(field + 1, ' ');
    AUTO_FREE char *chosen = procfs_variable(process->pid, "TMPDIR");
    bool is_relative = chosen && *chosen != '/';
    AUTO_FREE char *folder = is_relative ? text_format("/proc/%d/cwd/%s", process->pid, chosen)
                                         : text_copy(chosen ? chosen : "/tmp");
    AUTO_FREE char *path = text_format("%s/dotnet-diagnostic-%d-%llu-socket", folder,
                                       process->inner_pid, field ? strtoull(field, NULL, 10) : 0);
    *place = file_open_handle(is_relative ? -1 : process->root, path, O_NOFOLLOW);
    struct stat status;
    if (*place < 0 || fstat(*place, &status) != 0)
        return error_from_errno(errno, "cannot find its diagnostics socket");
    /* Merely connecting, with our rights, may start a service or use up its one client. */
    return status.st_uid == process->uid ? NULL
                                         : error_new("another user has its diagnostics socket");
}

struct error *diagnostics_check(const struct process *process)
{
    AUTO_CLOSE int place = -1;
    TRY(find_socket(process, &place));
    AUTO_FREE char *path = text_format("/proc/self/fd/%d", place);
    return access(path, W_OK) == 0 ? NULL
                                   : error_from_errno(errno, "cannot use its diagnostics socket");
}

/* By way of a descriptor, since the path may be too long for an address. */
static struct error *connect_to(const struct process *process, int place, int *connection)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", place);
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    struct ucred peer;
    socklen_t peer_size = sizeof peer;
    *connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (*connection < 0 ||
        setsockopt(*connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0 ||
        setsockopt(*connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) != 0 ||
        connect(*connection, (const struct sockaddr *)&address, sizeof address) != 0 ||
        getsockopt(*connection, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) != 0)
        return error_from_errno(errno, "cannot connect to its diagnostics socket");
    return peer.pid == process->pid ? NULL
                                    : error_new("another process has its diagnostics socket");
}

static void add_number(struct buffer *out, uint64_t number, size_t size)
{
    buffer_add(out, &number, size);
}

/* In UTF-16, after its length. Both include the terminator. */
static void add_ascii(struct buffer *out, const char *text)
{
    size_t length = strlen(text) + 1;
    add_number(out, length, sizeof(uint32_t));
    for (size_t i = 0; i < length; i++)
        add_number(out, (uint8_t)text[i], sizeof(uint16_t));
}

static struct error *read_answer(int connection, uint64_t *session)
{
    uint8_t answer[HEADER_BYTES + sizeof *session];
    ssize_t size = recv(connection, answer, sizeof answer, MSG_WAITALL);
    if (size < 0)
        return error_new("the runtime did not answer in %d seconds", PATIENCE_SECONDS);
    struct cursor in = cursor_over(answer, size);
    cursor_skip(&in, sizeof MAGIC + sizeof(uint16_t));
    uint16_t verdict = cursor_u16(&in);
    cursor_u16(&in);
    if (verdict != ANSWER_OK) {
        uint32_t code = cursor_u32(&in);
        return code == UNKNOWN_COMMAND ? error_from_errno(ENOTSUP, "the runtime refused")
                                       : error_new("the runtime refused, with code 0x%x", code);
    }
    *session = cursor_u64(&in);
    return cursor_check(&in, "the runtime's answer");
}

static void add_message(struct buffer *out, enum command command, const void *payload, size_t size)
{
    buffer_add(out, MAGIC, sizeof MAGIC);
    add_number(out, HEADER_BYTES + size, sizeof(uint16_t));
    add_number(out, command, sizeof(uint32_t));
    buffer_add(out, payload, size);
}

static struct error *send_choice(int connection, enum command command,
                                 const struct event_choice *choice)
{
    const uint32_t provider_count = 1;
    const uint32_t arguments_length = 0;
    CLEANUP(buffer_free) struct buffer payload = {0};
    add_number(&payload, choice->buffer_megabytes, sizeof(uint32_t));
    add_number(&payload, FORMAT_NETTRACE, sizeof(uint32_t));
    buffer_add_byte(&payload, choice->wants_rundown);
    if (command == COLLECT_TRACING_3)
        buffer_add_byte(&payload, choice->wants_stacks);
    add_number(&payload, provider_count, sizeof(uint32_t));
    add_number(&payload, choice->keywords, sizeof(uint64_t));
    add_number(&payload, choice->level, sizeof(uint32_t));
    add_ascii(&payload, RUNTIME_PROVIDER);
    add_number(&payload, arguments_length, sizeof(uint32_t));
    CLEANUP(buffer_free) struct buffer message = {0};
    add_message(&message, command, payload.bytes, payload.size);
    if (send(connection, message.bytes, message.size, MSG_NOSIGNAL) != (ssize_t)message.size)
        return error_from_errno(errno, "cannot write to its diagnostics socket");
    return NULL;
}

/* A connection carries one command, and after this one the events. */
static struct error *start(const struct process *process, enum command command,
                           const struct event_choice *choice, struct spool *spool)
{
    AUTO_CLOSE int place = -1;
    AUTO_CLOSE int stream = -1;
    uint64_t session = 0;
    TRY(find_socket(process, &place));
    TRY(connect_to(process, place, &stream));
    TRY(send_choice(stream, command, choice));
    TRY(read_answer(stream, &session));
    CLEANUP(buffer_free) struct buffer stop = {0};
    add_message(&stop, STOP_TRACING, &session, sizeof session);
    return spool_open_socket(stream, &(struct farewell){place, stop.bytes, stop.size}, spool);
}

struct error *diagnostics_start(const struct process *process, const struct event_choice *choice,
                                struct spool *spool)
{
    struct error *error = start(process, COLLECT_TRACING_3, choice, spool);
    if (!error || error->number != ENOTSUP)
        return error;
    error_free(error);
    return start(process, COLLECT_TRACING_2, choice, spool);
}
