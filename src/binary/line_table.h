/*
 * The line of each address of one unit. libdw keeps every row of the table at over 50 bytes, which
 * for a program built with link-time optimisation is most of our memory. We note where the program
 * stands every so often, and run it again from there. All zero is empty.
 */
#pragma once

#include "binary/line_header.h"
#include "binary/spans.h"

struct line_table {
    VECTOR(struct line_state) bookmarks;
    struct spans stretches; /* the code from each bookmark to the next */
};

struct line_position {
    uint32_t file, line;
};

/* False if the program is damaged. What precedes the damage is kept. */
bool line_table_build(struct line_table *table, const struct line_header *header);

bool line_table_find(const struct line_table *table, const struct line_header *header,
                     uint64_t address, struct line_position *position);

void line_table_free(struct line_table *table);
