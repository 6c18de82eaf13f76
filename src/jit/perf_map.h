/*
 * Reads a perf map: lines of "ADDRESS SIZE NAME", the numbers in hexadecimal. It is fed bytes in
 * any pieces, and yields an untimed load for each line. All zero is a reader at the file's start.
 */
#pragma once

#include "base/buffer.h"
#include "jit/code.h"

#define PERF_MAP_LINE_LIMIT ((size_t)64 * 1024)

struct perf_map_reader {
    /* For the events' fields of the same names; the caller sets them before it feeds. */
    uint64_t time;
    uint64_t since;
    /* Code whose closing jump the next line covers loads again, uncounted. */
    bool reloads_shortened;

    uint64_t lines; /* that a line feed has ended */
    uint64_t bad_lines;
    uint64_t first_bad_line; /* from 1 */
    struct buffer unfinished;

    /* Of the last line that named code. */
    uint64_t last_address;
    uint64_t last_size;
    struct buffer last_label;
};

void perf_map_feed(struct perf_map_reader *reader, const void *bytes, size_t size,
                   const struct code_sink *sink);

/* True if the last line has no end: it is cut off, unless the caller knows better and feeds one. */
bool perf_map_is_cut_off(const struct perf_map_reader *reader);

/* Leaves the reader all zero. */
void perf_map_reader_free(struct perf_map_reader *reader);
