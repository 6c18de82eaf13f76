#include "record/control_client.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/text.h"
#include "record/control_protocol.h"
#include "target/procfs.h"

#define SOCKET_LIST "/proc/net/unix"
#define SOCKET_LIST_LIMIT (256 * MIB)
#define ANSWER_SECONDS 120
#define MILLISECONDS_IN_SECOND 1000
#define SHOWN_COMMAND_LENGTH 40

struct recorder_name {
    uid_t uid;
    pid_t recorder;
    pid_t target;
};

struct found_recorder {
    struct recorder_name name;
    int connection;
};

struct search {
    pid_t pid;
    VECTOR(struct found_recorder) found;
    struct recorder_name foreign; /* one that would do, but is another user's */
};

static void search_free(struct search *search)
{
    vector_each (found, &search->found)
        close(found->connection);
    vector_free(&search->found);
}

static uint32_t read_number(const char **text)
{
    char *end;
    uint32_t number = strtoul(*text, &end, 10);
    *text = end + (*end == '-');
    return number;
}

/* Anyone can take any name, so only the kernel's word on who listens there counts. */
static int connect_to(const char *name)
{
    struct sockaddr_un address;
    socklen_t size = control_address(name, &address);
    int connection = socket(AF_UNIX, CONTROL_SOCKET_TYPE, 0);
    if (connection >= 0 && (connect(connection, (struct sockaddr *)&address, size) != 0 ||
                            !control_peer_is_our_user(connection)))
        close_descriptor_at(&connection);
    return connection;
}

static void consider(struct search *search, const char *socket_name)
{
    const char *numbers = socket_name + strlen(CONTROL_NAME_PREFIX);
    struct recorder_name name;
    name.uid = read_number(&numbers);
    name.recorder = (pid_t)read_number(&numbers);
    name.target = (pid_t)read_number(&numbers);
    if (search->pid && search->pid != name.recorder && search->pid != name.target)
        return;
    if (name.uid != geteuid()) {
        search->foreign = name;
        return;
    }
    /* Each of a recorder's connections is listed under its name too. */
    vector_each (found, &search->found) {
        if (memcmp(&found->name, &name, sizeof name) == 0)
            return;
    }
    int connection = connect_to(socket_name);
    if (connection >= 0)
        vector_push(&search->found, (struct found_recorder){name, connection});
}

static struct error *look_for_recorders(struct search *search)
{
    static const char marker[] = " @" CONTROL_NAME_PREFIX;
    CLEANUP(buffer_free) struct buffer list = {0};
    TRY(file_read(SOCKET_LIST, SOCKET_LIST_LIMIT, &list));
    for (const char *at = buffer_text(&list); (at = strstr(at, marker));) {
        at += strlen(" @");
        AUTO_FREE char *name = text_copy_n(at, strcspn(at, "\n"));
        consider(search, name);
    }
    return NULL;
}

static struct error *explain_none(const struct search *search)
{
    const struct recorder_name *foreign = &search->foreign;
    if (foreign->recorder)
        return error_with_fix(error_new("recorder %d belongs to user %u, who alone may steer it",
                                        foreign->recorder, foreign->uid),
                              "Run this command as that user.");
    return error_with_fix(search->pid ? error_new("no recorder has or records pid %d", search->pid)
                                      : error_new("no recorder is running"),
                          "Start one with 'jitsight record'; if it is in a container, run this "
                          "command there.");
}

static struct error *explain_several(const struct search *search)
{
    CLEANUP(buffer_free) struct buffer list = {0};
    vector_each (found, &search->found) {
        AUTO_FREE char *command = procfs_command(found->name.target);
        buffer_add_format(&list, "%s%d records %d (%.*s)", list.size ? ", " : "",
                          found->name.recorder, found->name.target, SHOWN_COMMAND_LENGTH,
                          command ? command : "ended");
    }
    return error_with_fix(error_new("several recorders are running: %s", buffer_text(&list)),
                          "Choose one with -p PID.");
}

static struct error *send_order(int connection, enum steering_action action, const char *path)
{
    AUTO_FREE char *directory = path && path[0] != '/' ? getcwd(NULL, 0) : text_copy("");
    if (!directory)
        return error_from_errno(errno, "cannot find the working directory");
    CLEANUP(buffer_free) struct buffer packet = {0};
    buffer_add_byte(&packet, action);
    buffer_add_format(&packet, "%s%s%s", directory, *directory ? "/" : "", path ? path : "");
    buffer_add_byte(&packet, 0);
    if (packet.size > PATH_MAX)
        return error_from_errno(ENAMETOOLONG, "cannot write the snapshot");
    if (send(connection, packet.bytes, packet.size, MSG_NOSIGNAL) < 0)
        return error_from_errno(errno, "cannot reach the recorder");
    return NULL;
}

static struct error *receive_answer(int connection, char **saved)
{
    struct pollfd answer = {connection, POLLIN, 0};
    if (poll(&answer, 1, ANSWER_SECONDS * MILLISECONDS_IN_SECOND) == 0)
        return error_with_fix(error_new("the recorder has not answered in %d s", ANSWER_SECONDS),
                              "If it is stopped, let it continue; it will then obey.");
    char packet[CONTROL_PACKET_LIMIT];
    ssize_t size = recv(connection, packet, sizeof packet, 0);
    struct cursor in = cursor_over(packet, size > 0 ? size : 0);
    bool done = cursor_u8(&in) == CONTROL_DONE;
    const char *text = cursor_text(&in);
    const char *fix = done ? "" : cursor_text(&in);
    if (in.failed)
        return error_with_fix(error_new("the recorder ended without an answer"),
                              "Look in its own file for what it had recorded.");
    if (!done)
        return *fix ? error_with_fix(error_new("%s", text), "%s", fix) : error_new("%s", text);
    *saved = text_copy(text);
    return NULL;
}

struct error *control_ask(pid_t pid, enum steering_action action, const char *path, char **saved)
{
    CLEANUP(search_free) struct search search = {.pid = pid};
    TRY(look_for_recorders(&search));
    if (search.found.count != 1)
        return search.found.count ? explain_several(&search) : explain_none(&search);
    TRY(send_order(search.found.items[0].connection, action, path));
    return receive_answer(search.found.items[0].connection, saved);
}
