/* What the parts of an annotation's text share. */
#pragma once

#include "output/terminal.h"
#include "query/annotate/annotation.h"

/* Where the columns of cost end. */
#define COST_WIDTH 26

struct page {
    struct terminal terminal;
    const struct profile *profile;
    const struct selection *selection;
    struct sources *sources;
    const struct annotation *annotation;
    bool with_source;
    bool verbose;
    struct map files_told; /* by their addresses: whose state has been said */
    bool has_guesses;
};

/* Tells which of `count` rows to show: all of a few, or else those near one that has a cost. */
ALLOCATES bool *page_choose_rows(const struct page *page, const struct cost *first, size_t stride,
                                 size_t count);

void page_cost_titles(struct page *page);
void page_cost(struct page *page, struct cost cost);

/* Right-aligned in so many cells. */
void page_right(struct page *page, enum style style, size_t width, const char *text);

/* The rest of the line, cut to the terminal's width, and its end. */
void page_finish_line(struct page *page, enum style style, const char *text);

/* A line that stands for rows that are not shown. */
void page_gap(struct page *page);

/* A line of its own, indented. */
void page_note(struct page *page, enum style style, const char *text);

/* Says what is wrong with a source file, once for each function. */
void page_warn_of_file(struct page *page, const struct source_file *file);

/* listing_text.c */
void page_listing(struct page *page, const struct listing *listing);
