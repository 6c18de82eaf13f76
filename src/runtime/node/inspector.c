#include "runtime/node/inspector.h"

#include <endian.h>
#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/text.h"

#define PATIENCE_SECONDS 10
#define READ_BYTES (16 * KIB)
#define RECEIVED_LIMIT (4 * MIB)
#define HEADERS " HTTP/1.1\r\nHost: localhost\r\n"
#define HEADERS_END "\r\n\r\n"
#define ID_KEY "\"id\": \""
#define ID_LENGTH 36

#define FINAL_TEXT_FRAME 0x81
#define FINAL_CLOSE_FRAME 0x88
#define MASKED 0x80
#define LENGTH_IN_TWO_BYTES 126
#define LENGTH_IN_EIGHT_BYTES 127

/* Anyone may listen on another machine's address, with IP_FREEBIND. We cannot bind to that. */
static bool bind_beside(int socket, struct listener listener)
{
    if (listener.address.any.sa_family == AF_INET)
        listener.address.four.sin_port = 0;
    else
        listener.address.six.sin6_port = 0;
    return bind(socket, &listener.address.any, sizeof listener.address) == 0;
}

static struct error *open_socket(struct inspector *inspector, const struct listener *listener)
{
    close_descriptor_at(&inspector->socket);
    inspector->received.size = 0;
    inspector->socket = socket(listener->address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    if (inspector->socket < 0 || !bind_beside(inspector->socket, *listener) ||
        setsockopt(inspector->socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0 ||
        connect(inspector->socket, &listener->address.any, sizeof listener->address) != 0)
        return error_from_errno(errno, "cannot connect to its inspector");
    return NULL;
}

static struct error *send_all(struct inspector *inspector, const void *bytes, size_t size)
{
    if (send(inspector->socket, bytes, size, MSG_NOSIGNAL) != (ssize_t)size)
        return error_from_errno(errno, "cannot write to its inspector");
    return NULL;
}

static struct error *receive_more(struct inspector *inspector, uint64_t deadline)
{
    struct buffer *received = &inspector->received;
    for (uint64_t now; received->size < RECEIVED_LIMIT && (now = clock_now()) < deadline;) {
        struct pollfd wanted = {.fd = inspector->socket, .events = POLLIN};
        poll(&wanted, 1, (int)((deadline - now) / MILLISECOND) + 1);
        ssize_t got =
            recv(inspector->socket, buffer_room(received, READ_BYTES), READ_BYTES, MSG_DONTWAIT);
        if (got > 0) {
            received->size += got;
            return NULL;
        }
        if (got == 0 || (errno != EAGAIN && errno != EINTR))
            return error_new("its inspector hung up");
    }
    return error_new("its inspector did not answer in time");
}

/* Leaves what has come, which holds `end`, in `received`. */
static struct error *ask(struct inspector *inspector, const struct listener *listener,
                         const char *request, const char *end)
{
    uint64_t deadline = clock_now() + PATIENCE_SECONDS * SECOND;
    TRY(open_socket(inspector, listener));
    TRY(send_all(inspector, request, strlen(request)));
    while (!strstr(buffer_text(&inspector->received), end))
        TRY(receive_more(inspector, deadline));
    return NULL;
}

struct error *inspector_connect(struct inspector *inspector, const struct listener *listener)
{
    *inspector = (struct inspector){.socket = -1};
    TRY(ask(inspector, listener, "GET /json/list" HEADERS "\r\n", "\"title\""));
    const char *key = strstr(buffer_text(&inspector->received), ID_KEY);
    const char *id = key ? key + strlen(ID_KEY) : "";
    if (strspn(id, "0123456789abcdef-") != ID_LENGTH)
        return error_new("its inspector lists no target");
    AUTO_FREE char *request =
        text_format("GET /%.*s" HEADERS "Connection: Upgrade\r\nUpgrade: websocket\r\n"
                    "Sec-WebSocket-Version: 13\r\n"
                    "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==" HEADERS_END,
                    ID_LENGTH, id);
    TRY(ask(inspector, listener, request, HEADERS_END));
    const char *answer = buffer_text(&inspector->received);
    if (!text_starts_with(answer, "HTTP/1.1 101"))
        return error_new("its inspector refused a session");
    buffer_consume(&inspector->received,
                   strstr(answer, HEADERS_END) - answer + strlen(HEADERS_END));
    return NULL;
}

/* A mask guards against proxies. There are none, so it is zero. */
struct error *inspector_send(struct inspector *inspector, const char *text)
{
    CLEANUP(buffer_free) struct buffer frame = {0};
    size_t size = strlen(text);
    uint16_t long_size = htobe16(size);
    uint32_t mask = 0;
    if (size > UINT16_MAX)
        return error_new("the path of our hook is too long");
    buffer_add_byte(&frame, FINAL_TEXT_FRAME);
    buffer_add_byte(&frame, MASKED | MIN(size, LENGTH_IN_TWO_BYTES));
    if (size >= LENGTH_IN_TWO_BYTES)
        buffer_add(&frame, &long_size, sizeof long_size);
    buffer_add(&frame, &mask, sizeof mask);
    buffer_add_text(&frame, text);
    return send_all(inspector, frame.bytes, frame.size);
}

/* Node sends each message in one frame. */
static bool take_frame(struct inspector *inspector, uint8_t *kind)
{
    struct cursor in = cursor_over(inspector->received.bytes, inspector->received.size);
    *kind = cursor_u8(&in);
    uint64_t size = cursor_u8(&in);
    if (size == LENGTH_IN_TWO_BYTES)
        size = be16toh(cursor_u16(&in));
    else if (size == LENGTH_IN_EIGHT_BYTES)
        size = be64toh(cursor_u64(&in));
    const uint8_t *text = cursor_bytes(&in, size);
    if (in.failed)
        return false;
    inspector->message.size = 0;
    buffer_add(&inspector->message, text, size);
    buffer_consume(&inspector->received, inspector->received.size - in.left);
    return true;
}

/* A program that closes its inspector stands still until we have hung up too. */
struct error *inspector_receive(struct inspector *inspector, uint64_t deadline)
{
    uint8_t kind = 0;
    while (!take_frame(inspector, &kind))
        TRY(receive_more(inspector, deadline));
    if (kind != FINAL_CLOSE_FRAME)
        return NULL;
    shutdown(inspector->socket, SHUT_RDWR);
    return error_new("its inspector closed the session");
}

void inspector_close(struct inspector *inspector)
{
    close_descriptor_at(&inspector->socket);
    buffer_free(&inspector->received);
    buffer_free(&inspector->message);
}
