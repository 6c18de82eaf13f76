/* One source file as it was found, and how far it can be trusted to be the one that ran. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "base/vector.h"

/* From the worst to the best. */
enum source_state {
    SOURCE_MISSING,
    SOURCE_CHANGED,   /* it differs from the one in the run */
    SOURCE_NEWER,     /* there is nothing to compare it with, and it was written after the run */
    SOURCE_UNCHECKED, /* there is nothing to compare it with */
    SOURCE_SAME,
    SOURCE_EMBEDDED,
};

struct source_file {
    const char *path; /* as recorded */
    char *place;      /* where it was found, or NULL */
    char *trouble;    /* why a file that was found is of no use, or NULL */
    enum source_state state;
    bool is_newer_than_code; /* already in the run */
    const char *kit_archive; /* the name of a runtime's own archive that it is from, or NULL */
    struct buffer text;
    VECTOR(uint32_t) line_starts;
};

/* In lower case: "changed". */
const char *source_state_name(enum source_state state);

/* Fills `line_starts`. */
void source_file_index(struct source_file *file);

/* A copy of a line, from 1, with spaces for tabs, and cut if it is very long; or NULL. */
char *source_file_line(const struct source_file *file, uint32_t line);

void source_file_free(struct source_file *file);
