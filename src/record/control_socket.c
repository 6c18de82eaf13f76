#include "record/control_socket.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/file.h"
#include "base/poller.h"
#include "record/control_protocol.h"

/* So many clients may be silent at once; one more, and the oldest is hung up on. */
#define WAITING_LIMIT 32

struct control_socket {
    int server;
    int events;
    int waiting[WAITING_LIMIT]; /* the oldest first */
    size_t waiting_count;
    char packet[CONTROL_PACKET_LIMIT + 1];
};

/* The random part keeps another user from taking the name first. */
static bool listen_for(struct control_socket *control, pid_t target)
{
    uint64_t unique;
    if (control->server < 0 || control->events < 0 ||
        getrandom(&unique, sizeof unique, 0) != sizeof unique)
        return false;
    AUTO_FREE char *name =
        text_format(CONTROL_NAME_PREFIX "%u-%d-%d-%" PRIx64, geteuid(), getpid(), target, unique);
    struct sockaddr_un address;
    socklen_t size = control_address(name, &address);
    return bind(control->server, (struct sockaddr *)&address, size) == 0 &&
           listen(control->server, SOMAXCONN) == 0 && poller_add(control->events, control->server);
}

struct error *control_socket_open(pid_t target, struct control_socket **control)
{
    struct control_socket *opened = allocate_zeroed(1, sizeof *opened);
    opened->events = poller_open();
    opened->server = socket(AF_UNIX, CONTROL_SOCKET_TYPE, 0);
    if (listen_for(opened, target)) {
        *control = opened;
        return NULL;
    }
    struct error *error = error_from_errno(errno, "cannot listen for 'jitsight control'");
    control_socket_close(opened);
    return error_with_fix(error, error->number == EMFILE
                                     ? FILE_LIMIT_FIX
                                     : "Allow the recorder to use Unix sockets.");
}

int control_socket_descriptor(const struct control_socket *control)
{
    return control->events;
}

static int take_client(struct control_socket *control, size_t index)
{
    int *place = &control->waiting[index];
    int client = *place;
    poller_remove(control->events, client);
    memmove(place, place + 1, (--control->waiting_count - index) * sizeof *place);
    return client;
}

static void accept_client(struct control_socket *control)
{
    int client = accept4(control->server, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (client < 0)
        return;
    if (!control_peer_is_our_user(client) || !poller_add(control->events, client)) {
        close(client);
        return;
    }
    if (control->waiting_count == WAITING_LIMIT)
        close(take_client(control, 0));
    control->waiting[control->waiting_count++] = client;
}

bool control_socket_next(struct control_socket *control, struct steering_order *order)
{
    accept_client(control);
    for (size_t index = 0; index < control->waiting_count;) {
        ssize_t size = recv(control->waiting[index], control->packet, CONTROL_PACKET_LIMIT, 0);
        if (size < 0 && errno == EAGAIN) {
            index++;
        } else if (size <= 0) {
            close(take_client(control, index));
        } else {
            control->packet[size] = 0;
            *order = (struct steering_order){.action = (uint8_t)control->packet[0],
                                             .path = control->packet + 1,
                                             .client = take_client(control, index)};
            return true;
        }
    }
    return false;
}

void control_socket_close(struct control_socket *control)
{
    while (control->waiting_count)
        close(take_client(control, 0));
    close_descriptor_at(&control->server);
    close_descriptor_at(&control->events);
    free(control);
}

static void add_text(struct buffer *packet, const char *text)
{
    buffer_add_text(packet, text ? text : "");
    buffer_add_byte(packet, 0);
}

void control_answer(int client, const struct error *error, const char *path)
{
    CLEANUP(buffer_free) struct buffer packet = {0};
    buffer_add_byte(&packet, error ? CONTROL_FAILED : CONTROL_DONE);
    if (error) {
        add_text(&packet, error->cause);
        add_text(&packet, error->fix);
    } else {
        /* The client has a working directory of its own. */
        AUTO_FREE char *whole = path ? realpath(path, NULL) : NULL;
        add_text(&packet, whole ? whole : path);
    }
    send(client, packet.bytes, packet.size, MSG_DONTWAIT | MSG_NOSIGNAL);
    close(client);
}
