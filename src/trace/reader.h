/* Reads a recording front to back, from a file or a pipe, and steps over what is damaged. */
#pragma once

#include <stdbool.h>

#include "base/source.h"
#include "trace/record.h"

#define USUAL_RECORDING "profile.jitsight"

struct trace_reader;

struct trace_health {
    uint64_t damaged_bytes;
    uint64_t first_damage; /* an offset in the file */
    bool cut_off;          /* there was no END record */
};

/* Whether the path is a regular file that starts as a recording does. */
bool trace_is_recording(const char *path);

/* Checks the file's header. The source stays the caller's. */
struct error *trace_reader_over(struct source *source, struct trace_reader **reader);

/*
 * False at the end. What the record points to is valid until the next call. Where damage took a
 * SEGMENT record, the reader supplies one, so that no id gets the meaning of an earlier segment.
 */
bool trace_reader_next(struct trace_reader *reader, struct record *record);

/* After the last record. The error is that of a failed read. */
struct error *trace_reader_finish(const struct trace_reader *reader, struct trace_health *health);

void trace_reader_free(struct trace_reader *reader);

/* Whether the first `read` bytes of a file unpack to more than they may. */
bool trace_is_bomb(uint64_t read, uint64_t plain_bytes, uint64_t records);

/* For the chunk that made it one. */
struct error *trace_bomb_error(const char *name, uint64_t chunk_offset);

/* One line on standard error for each thing that is wrong with the file. */
void trace_health_warn(const struct trace_health *health, const char *path);
