/*
 * Aligned columns that fit the terminal. Where there is no width to fit, nothing is shortened, and
 * a column of long names goes last, where it pushes nothing out of line.
 */
#pragma once

#include "base/arena.h"
#include "base/vector.h"
#include "output/fit.h"
#include "output/terminal.h"

#define TABLE_COLUMN_LIMIT 12

struct column {
    const char *title; /* NULL after the last column */
    bool right;
    enum fit_manner fit;
    unsigned optional; /* if not 0, left out of a narrow terminal: 1 first, then 2 */
    bool wide;         /* needs more room than a name */
};

/* Start with only `columns` set. A column whose cells are all empty is left out. */
struct table {
    const struct column *columns;
    VECTOR(struct cell) cells;
    struct arena texts;
};

/* Cells fill the rows from left to right. */
void table_add(struct table *table, enum style style, const char *text);
void table_add_format(struct table *table, enum style style, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Puts dim text that is never shortened before the last cell's. */
void table_prefix(struct table *table, const char *prefix);

void table_print(const struct table *table, struct terminal *terminal);
void table_free(struct table *table);
