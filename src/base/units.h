/* Numbers, times and sizes, as people write and read them. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* A whole number from `least` to `most`. */
struct error *units_parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *count);

/* "25us", "1.5s", "2m": ns, us, ms, s, m (or min) and h. A bare number is seconds. */
struct error *units_parse_time(const char *text, uint64_t *nanoseconds);

/* "512", "64K", "1.5MiB": K, M and G are powers of 1024, in either case, with or without B or iB.
 */
struct error *units_parse_size(const char *text, uint64_t *bytes);

/* Returned by value, so `units_time(elapsed).text` can be an argument of printf. */
struct units_text {
    char text[32];
};

/* To three figures: "25 us", "1.50 s", "12.3 KiB". */
struct units_text units_time(uint64_t nanoseconds);
struct units_text units_size(uint64_t bytes);

/* "1,234,567" */
struct units_text units_count(uint64_t count);
