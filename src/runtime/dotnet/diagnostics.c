#include "runtime/dotnet/diagnostics.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "runtime/dotnet/nettrace.h"

#define MAGIC "DOTNET_IPC_V1"
#define HEADER_BYTES 20
#define FORMAT_NETTRACE 1
#define PATIENCE_SECONDS 5
#define ENVIRONMENT_LIMIT (4 * MIB)
/* In /proc/PID/stat, counted from the name. */
#define START_TIME_FIELD 20

/* A set in the low byte, and one of its commands in the high one. */
enum command {
    STOP_TRACING = 0x0102,
    COLLECT_TRACING_3 = 0x0402,
    ANSWER_OK = 0x00ff
};

static struct error *read_proc_file(pid_t pid, const char *name, struct buffer *contents)
{
    AUTO_FREE char *path = text_format("/proc/%d/%s", pid, name);
    return file_read(path, ENVIRONMENT_LIMIT, contents);
}

static const char *temporary_directory(struct buffer *environment)
{
    const char *text = buffer_text(environment);
    for (const char *at = text; at < text + environment->size; at += strlen(at) + 1) {
        const char *value = text_after(at, "TMPDIR=");
        if (value && *value)
            return value;
    }
    return "/tmp";
}

/* The socket is named for the process's id and its start, in the kernel's ticks. */
static struct error *find_socket(const struct process *process, char **path)
{
    CLEANUP(buffer_free) struct buffer environment = {0};
    CLEANUP(buffer_free) struct buffer stat = {0};
    TRY(read_proc_file(process->pid, "environ", &environment));
    TRY(read_proc_file(process->pid, "stat", &stat));
    const char *field = strrchr(buffer_text(&stat), ')');
    for (int i = 0; field && i < START_TIME_FIELD; i++)
        field = strchr(field + 1, ' ');
    const char *directory = temporary_directory(&environment);
    *path = text_format("/proc/%d/%s%s/dotnet-diagnostic-%d-%llu-socket", process->pid,
                        *directory == '/' ? "root" : "cwd/", directory, process->inner_pid,
                        field ? strtoull(field, NULL, 10) : 0);
    return NULL;
}

/* By way of a descriptor, since the path may be too long for an address. */
static struct error *connect_to(const struct process *process, int *connection)
{
    AUTO_FREE char *path = NULL;
    TRY(find_socket(process, &path));
    AUTO_CLOSE int place = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (place < 0)
        return error_from_errno(errno, "cannot find its diagnostics socket");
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
    if (verdict != ANSWER_OK)
        return error_new("the runtime refused, with code 0x%x", cursor_u32(&in));
    *session = cursor_u64(&in);
    return cursor_check(&in, "the runtime's answer");
}

/* A connection carries one command. Both of ours are answered with the session's id. */
static struct error *ask(const struct process *process, enum command command,
                         const struct buffer *payload, uint64_t *session, int *connection)
{
    TRY(connect_to(process, connection));
    CLEANUP(buffer_free) struct buffer message = {0};
    buffer_add(&message, MAGIC, sizeof MAGIC);
    add_number(&message, HEADER_BYTES + payload->size, sizeof(uint16_t));
    add_number(&message, command, sizeof(uint32_t));
    buffer_add(&message, payload->bytes, payload->size);
    if (send(*connection, message.bytes, message.size, MSG_NOSIGNAL) != (ssize_t)message.size)
        return error_from_errno(errno, "cannot write to its diagnostics socket");
    return read_answer(*connection, session);
}

struct error *diagnostics_start(const struct process *process, const struct event_choice *choice,
                                uint64_t *session, int *stream)
{
    const bool wants_rundown = false;
    const uint32_t provider_count = 1;
    const uint32_t arguments_length = 0;
    CLEANUP(buffer_free) struct buffer payload = {0};
    add_number(&payload, choice->buffer_megabytes, sizeof(uint32_t));
    add_number(&payload, FORMAT_NETTRACE, sizeof(uint32_t));
    buffer_add_byte(&payload, wants_rundown);
    buffer_add_byte(&payload, choice->wants_stacks);
    add_number(&payload, provider_count, sizeof(uint32_t));
    add_number(&payload, choice->keywords, sizeof(uint64_t));
    add_number(&payload, choice->level, sizeof(uint32_t));
    add_ascii(&payload, RUNTIME_PROVIDER);
    add_number(&payload, arguments_length, sizeof(uint32_t));
    struct error *error = ask(process, COLLECT_TRACING_3, &payload, session, stream);
    if (error)
        close_descriptor_at(stream);
    return error;
}

struct error *diagnostics_stop(const struct process *process, uint64_t session)
{
    CLEANUP(buffer_free) struct buffer payload = {0};
    add_number(&payload, session, sizeof session);
    AUTO_CLOSE int connection = -1;
    return ask(process, STOP_TRACING, &payload, &session, &connection);
}
