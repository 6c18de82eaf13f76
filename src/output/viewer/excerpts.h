/*
 * The lines of source that go with some functions: their own, and those that are inlined in their
 * code. No more of a file than that is passed on, and only files that confinement.h allows
 * below the subject's source paths, or if it has none, the working directory.
 */
#pragma once

#include "output/viewer/parts.h"
#include "query/annotate/sources.h"

struct excerpted_file {
    const struct source_file *source;
    bool *is_taken; /* by line */
    size_t lines_taken;
};

struct excerpted_function {
    uint32_t function;
    uint32_t first_line; /* of its extent in its own file, or 0 */
    uint32_t last_line;
};

/* Its parts point at each other, so it must not be moved. */
struct excerpts {
    VECTOR(struct excerpted_file) files;
    VECTOR(struct excerpted_function) functions; /* those that fitted */
    struct source_options options;
    struct sources sources;
    struct map file_numbers;
};

/* Takes the functions in their order, until their text has `budget` bytes. */
void excerpts_make(const struct viewer_subject *subject, const struct viewer_keys *functions,
                   size_t budget, struct excerpts *excerpts);
void excerpts_free(struct excerpts *excerpts);
