/* A finished perf map or jitdump, read whole. */
#pragma once

#include "jit/code.h"
#include "perf_data/header.h"

/* All zero is a file that was not found. */
struct jit_file {
    char *path;
    VECTOR(struct code_event) events; /* in the order of the file, each with its reference */
    bool is_timed;                    /* their times are on the clock of the samples */
    int64_t date;                     /* when it was last written, in seconds since 1970 */
    struct error *damage;             /* or NULL */
};

enum jit_file_kind {
    JIT_FILE_MAP,
    JIT_FILE_DUMP,
};

/* From beside the perf.data, where a copy would be, or else from `path`. */
struct jit_file jit_file_read(const struct perf_header *header, enum jit_file_kind kind,
                              const char *path);

/* Leaves it all zero. */
void jit_file_free(struct jit_file *file);
