#include "serve/guard.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

#include "base/text.h"

struct error *guard_init(struct guard *guard)
{
    uint8_t bytes[TOKEN_BYTES];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        return error_from_errno(errno, "cannot make a random token");
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(guard->token + 2 * i, sizeof guard->token - 2 * i, "%02x", bytes[i]);
    return NULL;
}

/* Any port will do, since `ssh -L` may use another. A name that merely resolves to us will not. */
static bool is_loopback(const char *host)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; host && i < COUNT_OF(names); i++) {
        const char *port = text_after(host, names[i]);
        if (port && (!*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")])))
            return true;
    }
    return false;
}

static bool is_own_origin(const struct credentials *credentials)
{
    const char *host = text_after(credentials->origin, "http://");
    return host && strcmp(host, credentials->host) == 0;
}

/* It takes as long wherever the first difference is. */
static bool is_token(const struct guard *guard, const char *given)
{
    if (!given || strlen(given) != sizeof guard->token - 1)
        return false;
    unsigned difference = 0;
    for (size_t i = 0; i < sizeof guard->token; i++)
        difference |= (unsigned char)given[i] ^ (unsigned char)guard->token[i];
    return difference == 0;
}

const char *guard_refusal(const struct guard *guard, const struct credentials *credentials)
{
    if (!is_loopback(credentials->host))
        return "jitsight answers only as 127.0.0.1 or localhost. From another machine, use ssh -L.";
    if (credentials->origin && !is_own_origin(credentials))
        return "jitsight answers only its own page.";
    if (is_token(guard, credentials->header_token) ||
        (credentials->is_for_page && is_token(guard, credentials->url_token)))
        return NULL;
    return "The token is missing or wrong. Open the whole URL that 'jitsight view' printed; each "
           "run has a new one.";
}
