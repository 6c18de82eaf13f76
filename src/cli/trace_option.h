/* The value of `record --trace`: "alloc=64K,exception,call=PATTERN". */
#pragma once

#include "base/error.h"
#include "sender_request.h"

/* Adds to `request`, whose pattern is NULL or from malloc. Only one between slashes holds commas.
 */
struct error *trace_option_parse(const char *list, struct trace_request *request);
