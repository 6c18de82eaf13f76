/* Text for people. Whatever is written through here is made harmless first. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/units.h"
#include "trace/tier.h"

#define INDENT 2

enum style {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_WARNING,
    STYLE_TIER, /* plus a tier */
};

struct terminal {
    FILE *out;
    size_t width; /* 0 if lines may be of any length */
    bool colour;
    /* Of the line being written. */
    size_t column;
    size_t hanging; /* where words go on when they wrap */
};

/* A file or pipe gets no colour, and no width unless COLUMNS gives one. */
struct terminal terminal_for(FILE *out);

/* As it is, however long. */
void terminal_put(struct terminal *terminal, enum style style, const char *text);

/* Spaces up to a column, where wrapped words will also go on. */
void terminal_tab(struct terminal *terminal, size_t column);

/* Words that wrap at spaces. */
void terminal_words(struct terminal *terminal, enum style style, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Moves to the next line if `width` more cells do not fit. Otherwise writes the `separator`. */
void terminal_separate(struct terminal *terminal, const char *separator, size_t width);

void terminal_end_line(struct terminal *terminal);

/* A section's title, after which come its lead words. */
void terminal_title(struct terminal *terminal, const char *title);

static inline enum style style_of_tier(enum tier tier)
{
    return STYLE_TIER + tier;
}

/* "12.3%". Only none is "0.0%", and only all is "100.0%". */
struct units_text percent_text(uint64_t part, uint64_t whole);

/* "" for one, and otherwise "s". */
const char *plural(uint64_t count);
