/*
 * The line of each instruction of a compiled method. For its own stack traces Mono always notes
 * where the code of each statement starts, but it has no function that hands those notes out.
 */
#pragma once

#include "symbols.h"

struct code_lines {
    struct channel_line *items; /* from malloc */
    size_t count;
};

/* Whether this Mono keeps the notes where we look for them. */
bool code_lines_are_readable(void);

/* None for code whose notes Mono may have freed: see first_code.h. */
struct code_lines code_lines_read(MonoJitInfo *code, MonoDomain *domain,
                                  const struct source_points *points);
