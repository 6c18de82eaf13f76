/* What each request means. GET changes nothing. See docs/viewer.md. */
#pragma once

#include "serve/http.h"
#include "serve/stage.h"

struct site {
    struct stage stage;
    char *scratch; /* a private folder, or NULL */
    bool allows_run;
};

/* An `http_handler`, whose context is the site. */
void routes_answer(void *context, const struct http_request *request,
                   struct http_response *response);
