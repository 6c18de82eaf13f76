/*
 * libmicrohttpd, loaded only when a server starts. It brings GnuTLS and eight more libraries, which
 * would otherwise cost every command milliseconds and megabytes.
 */
#pragma once

#include <microhttpd.h>

#include "base/error.h"

#define HTTP_LIBRARY_FUNCTIONS(X)                     \
    X(add_response_header)                            \
    X(create_response_from_buffer_with_free_callback) \
    X(destroy_response)                               \
    X(get_daemon_info)                                \
    X(get_timeout)                                    \
    X(lookup_connection_value)                        \
    X(queue_response)                                 \
    X(run)                                            \
    X(start_daemon)                                   \
    X(stop_daemon)

struct http_library {
#define HTTP_LIBRARY_FIELD(name) __typeof__(MHD_##name) *(name);
    HTTP_LIBRARY_FUNCTIONS(HTTP_LIBRARY_FIELD)
#undef HTTP_LIBRARY_FIELD
};

/* It stays loaded. */
struct error *http_library_load(struct http_library *library);
