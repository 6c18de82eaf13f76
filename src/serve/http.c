#include "serve/http.h"

#include <errno.h>
#include <limits.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "serve/guard.h"
#include "serve/http_library.h"

#define CONNECTION_LIMIT 256U
#define IDLE_SECONDS 30U

struct http {
    struct http_library library;
    struct MHD_Daemon *daemon;
    struct guard guard;
    uint16_t port;
    http_handler *handle;
    void *context;
};

/* What a request is read from, and answered on. */
struct exchange {
    const struct http_library *library;
    struct MHD_Connection *connection;
};

/* A request that has passed the guard, while its body arrives. */
struct upload {
    struct buffer body;
    bool is_too_large;
};

static const char *const fixed_headers[][2] = {
    {"Cache-Control", "no-store"},
    {"Cross-Origin-Opener-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"X-Content-Type-Options", "nosniff"},
    {"X-Frame-Options", "DENY"},
};

static const char plain_text[] = "text/plain; charset=utf-8";

/* Takes the bytes. */
static enum MHD_Result send_bytes(const struct exchange *exchange,
                                  const struct http_response *response, char *bytes, size_t size)
{
    const struct http_library *library = exchange->library;
    struct MHD_Response *answer =
        library->create_response_from_buffer_with_free_callback(size, bytes, free);
    if (!answer) {
        free(bytes);
        return MHD_NO;
    }
    for (size_t i = 0; i < COUNT_OF(fixed_headers); i++)
        library->add_response_header(answer, fixed_headers[i][0], fixed_headers[i][1]);
    library->add_response_header(answer, "Content-Type", response->type);
    AUTO_FREE char *edition = text_format("%llu", (unsigned long long)response->edition);
    if (response->edition)
        library->add_response_header(answer, "Jitsight-Edition", edition);
    enum MHD_Result result =
        library->queue_response(exchange->connection, response->status, answer);
    library->destroy_response(answer);
    return result;
}

static const char *look_up(const struct exchange *exchange, enum MHD_ValueKind kind,
                           const char *name)
{
    return exchange->library->lookup_connection_value(exchange->connection, kind, name);
}

static enum MHD_Result refuse(const struct exchange *exchange, enum http_status status,
                              const char *why)
{
    return send_bytes(exchange, &(struct http_response){.status = status, .type = plain_text},
                      text_format("%s\n", why), strlen(why) + 1);
}

static enum MHD_Result answer(struct http *http, const struct http_request *request)
{
    char *bytes = NULL;
    size_t size = 0;
    struct http_response response = {open_memstream(&bytes, &size), HTTP_OK, plain_text, 0};
    if (!response.out)
        return MHD_NO;
    http->handle(http->context, request, &response);
    bool has_failed = ferror(response.out);
    if (fclose(response.out) != 0 || has_failed) {
        free(bytes);
        return MHD_NO;
    }
    return send_bytes(request->exchange, &response, bytes, size);
}

static enum MHD_Result admit(const struct http *http, const struct exchange *exchange,
                             const char *path, const char *method, void **upload)
{
    bool is_get = strcmp(method, MHD_HTTP_METHOD_GET) == 0;
    struct credentials credentials = {
        .host = look_up(exchange, MHD_HEADER_KIND, "Host"),
        .origin = look_up(exchange, MHD_HEADER_KIND, "Origin"),
        .header_token = look_up(exchange, MHD_HEADER_KIND, "Jitsight-Token"),
        .url_token = look_up(exchange, MHD_GET_ARGUMENT_KIND, "token"),
        .is_for_page = is_get && strcmp(path, "/") == 0,
    };
    const char *refusal = guard_refusal(&http->guard, &credentials);
    if (refusal)
        return refuse(exchange, HTTP_FORBIDDEN, refusal);
    if (!is_get && strcmp(method, MHD_HTTP_METHOD_POST) != 0)
        return refuse(exchange, HTTP_WRONG_METHOD, "Use GET or POST.");
    *upload = allocate_zeroed(1, sizeof(struct upload));
    return MHD_YES;
}

/* Called for the headers, for each piece of the body, and at its end. */
static enum MHD_Result take_request(void *context, struct MHD_Connection *connection,
                                    const char *path, const char *method, const char *version,
                                    const char *piece, size_t *piece_size, void **state)
{
    (void)version;
    struct http *http = context;
    struct exchange exchange = {&http->library, connection};
    struct upload *upload = *state;
    if (!upload)
        return admit(http, &exchange, path, method, state);
    if (*piece_size) {
        upload->is_too_large |= *piece_size > HTTP_BODY_LIMIT - upload->body.size;
        if (!upload->is_too_large)
            buffer_add(&upload->body, piece, *piece_size);
        *piece_size = 0;
        return MHD_YES;
    }
    if (upload->is_too_large)
        return refuse(&exchange, HTTP_TOO_LARGE, "That is too long. Put it in a file.");
    return answer(http,
                  &(struct http_request){path, strcmp(method, MHD_HTTP_METHOD_POST) == 0,
                                         buffer_text(&upload->body), upload->body.size, &exchange});
}

static void end_request(void *context, struct MHD_Connection *connection, void **state,
                        enum MHD_RequestTerminationCode how)
{
    (void)context, (void)connection, (void)how;
    struct upload *upload = *state;
    if (upload)
        buffer_free(&upload->body);
    free(upload);
    *state = NULL;
}

static struct error *listen_on_loopback(uint16_t *port, int *listener)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    *listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (*listener < 0 ||
        setsockopt(*listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(*listener, (struct sockaddr *)&address, size) != 0 ||
        listen(*listener, SOMAXCONN) != 0 ||
        getsockname(*listener, (struct sockaddr *)&address, &size) != 0)
        return error_with_fix(error_from_errno(errno, "cannot listen on 127.0.0.1:%u", *port), "%s",
                              *port ? "Leave out --port to get a free one."
                                    : "Use 'jitsight export --to html', which needs no server.");
    *port = ntohs(address.sin_port);
    return NULL;
}

struct error *http_open(uint16_t port, http_handler *handle, void *context, struct http **http)
{
    struct http *opened = *http = allocate(sizeof *opened);
    *opened = (struct http){.port = port, .handle = handle, .context = context};
    TRY(http_library_load(&opened->library));
    TRY(guard_init(&opened->guard));
    AUTO_CLOSE int listener = -1;
    TRY(listen_on_loopback(&opened->port, &listener));
    opened->daemon = opened->library.start_daemon(
        MHD_USE_EPOLL, 0, NULL, NULL, take_request, opened, MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_NOTIFY_COMPLETED, end_request, NULL, MHD_OPTION_CONNECTION_LIMIT,
        CONNECTION_LIMIT, MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
    if (!opened->daemon)
        return error_from_errno(errno, "cannot start the server");
    listener = -1;
    return NULL;
}

void http_close(struct http *http)
{
    if (http && http->daemon)
        http->library.stop_daemon(http->daemon);
    free(http);
}

uint16_t http_port(const struct http *http)
{
    return http->port;
}

char *http_url(const struct http *http)
{
    return text_format("http://127.0.0.1:%u/?token=%s", http->port, http->guard.token);
}

int http_descriptor(const struct http *http)
{
    return http->library.get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

int http_patience(const struct http *http)
{
    MHD_UNSIGNED_LONG_LONG milliseconds;
    return http->library.get_timeout(http->daemon, &milliseconds) == MHD_YES
               ? (int)MIN(milliseconds, INT_MAX)
               : -1;
}

void http_work(struct http *http)
{
    http->library.run(http->daemon);
}

const char *http_argument(const struct http_request *request, const char *name)
{
    const char *value = look_up(request->exchange, MHD_GET_ARGUMENT_KIND, name);
    return value ? value : "";
}
