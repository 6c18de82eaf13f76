/*
 * What the user asked to have traced, as agents get it in ACTIVITY_VARIABLE:
 * "KINDS:INTERVAL:PATTERN", with the two numbers in decimal.
 */
#pragma once

#include <stdbool.h>

#include "activity_format.h"

#define TRACE_USUAL_INTERVAL (UINT64_C(512) << 10)

struct trace_request {
    uint32_t kinds;           /* ACTIVITY_BIT of each, beyond those that are always watched */
    uint64_t interval;        /* the mean number of bytes between sampled allocations */
    const char *call_pattern; /* a substring, or a regular expression between slashes; or "" */
};

static inline bool trace_request_has(const struct trace_request *request, enum activity_kind kind)
{
    return request->kinds & ACTIVITY_BIT(kind);
}

/* The pattern points into `text`. NULL, or a text that makes no sense, asks for nothing. */
struct trace_request trace_request_read(const char *text);
