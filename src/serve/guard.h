/*
 * Who may talk to the server. Any local user can reach a loopback port, and so can any web page
 * that the user has open, so a request must bring the token, and must come from our own page.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"

#define TOKEN_BYTES 24

struct guard {
    char token[2 * TOKEN_BYTES + 1];
};

/* What a request says of itself. Each text may be NULL. */
struct credentials {
    const char *host;
    const char *origin;
    const char *header_token;
    const char *url_token;
    bool is_for_page; /* only that request cannot set a header */
};

struct error *guard_init(struct guard *guard);

/* NULL if the request may pass; otherwise why not, for the one who made it. */
const char *guard_refusal(const struct guard *guard, const struct credentials *credentials);
