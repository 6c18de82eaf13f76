#include "sender_request.h"

#include <errno.h>
#include <stdlib.h>

#define DECIMAL 10

struct trace_request trace_request_read(const char *text)
{
    const struct trace_request nothing = {.interval = TRACE_USUAL_INTERVAL, .call_pattern = ""};
    if (!text)
        return nothing;
    int saved_errno = errno;
    char *end;
    struct trace_request request = {.kinds = strtoul(text, &end, DECIMAL)};
    if (*end == ':')
        request.interval = strtoull(end + 1, &end, DECIMAL);
    request.call_pattern = end + 1;
    errno = saved_errno;
    return *end == ':' && request.interval ? request : nothing;
}
