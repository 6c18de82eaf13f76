/* The lines of a text, with any kind of line end, and a count of those that made no sense. */
#pragma once

#include "base/source.h"

#define TEXT_LINE_LIMIT (16 * MIB)

/* Fill in `source`; the rest starts as zero. */
struct text_lines {
    struct source *source;
    struct buffer line;
    uint64_t number; /* of the last line, from 1 */
    uint64_t skipped;
    uint64_t first_skipped;
    const char *first_cause;
};

/*
 * The next line, without its end and the blanks before that; NULL after the last. The caller may
 * change it. A zero byte in it becomes '?'.
 */
char *text_lines_next(struct text_lines *lines);

/* Counts the last line as one that makes no sense. `cause` is a literal: "it ends in no count". */
void text_lines_skip(struct text_lines *lines, const char *cause);

/* A text from malloc that tells of the skipped lines, or NULL if there are none. */
char *text_lines_describe_skipped(const struct text_lines *lines);

void text_lines_free(struct text_lines *lines);

/* Lines of the start of a source, for telling its format. Passes over blank ones and comments. */
bool text_head_next_line(struct cursor *head, struct buffer *line);

bool text_is_comment(const char *line);
