/* `jitsight view`, from the first recorder to the last signal. */
#pragma once

#include "output/viewer/parts.h"
#include "serve/take.h"

struct serve_options {
    struct viewer_subject given;  /* its profile may be NULL */
    const struct take_plan *live; /* or NULL */
    uint16_t port;                /* 0 for a free one */
    bool allows_run;
    bool opens_browser;
};

/* `*exit_status` is that of a recorder that could not start, which has said why; or 0. */
struct error *serve_run(const struct serve_options *options, int *exit_status);
