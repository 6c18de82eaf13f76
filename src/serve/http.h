/* HTTP on loopback, behind the guard. It has no thread: the caller polls, and lets it work. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

#define HTTP_BODY_LIMIT 262144

enum http_status {
    HTTP_OK = 200,
    HTTP_NO_CONTENT = 204,
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_WRONG_METHOD = 405,
    HTTP_TOO_LARGE = 413,
};

struct http_request {
    const char *path;
    bool is_post; /* or else GET */
    const char *body;
    size_t body_size;
    const struct exchange *exchange;
};

struct http_response {
    FILE *out;
    enum http_status status; /* starts as HTTP_OK */
    const char *type;        /* starts as plain text */
    uint64_t edition;        /* for the header Jitsight-Edition, unless it is 0 */
};

typedef void http_handler(void *context, const struct http_request *request,
                          struct http_response *response);

struct http;

/* For a port of 0 it takes a free one. */
struct error *http_open(uint16_t port, http_handler *handle, void *context, struct http **http);
void http_close(struct http *http);

uint16_t http_port(const struct http *http);

/* Of the page, with the token. */
ALLOCATES char *http_url(const struct http *http);

/* Call `http_work` when the descriptor is readable, or after that many milliseconds (-1: never). */
int http_descriptor(const struct http *http);
int http_patience(const struct http *http);
void http_work(struct http *http);

/* From the URL's query; "" if it is absent. */
const char *http_argument(const struct http_request *request, const char *name);
