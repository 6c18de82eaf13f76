/* One thread's stacks, frames, functions, modules and strings, as the Firefox Profiler has them. */
#pragma once

#include "output/json.h"
#include "query/selection.h"

/* Set the first two; the rest starts as zero. The category of a frame is the number of its tier. */
struct firefox_tables {
    const struct selection *selection;
    enum tier role; /* of the thread */
    struct interner strings;
    struct interner resources;
    struct interner functions;
    struct interner frames;
    struct interner stacks;
    struct map stack_rows; /* by the profile's stack, from 1 */
    VECTOR(uint32_t) pending;
};

/* Both give an index, and add what is new. */
uint32_t firefox_tables_string(struct firefox_tables *tables, const char *text);
uint32_t firefox_tables_stack(struct firefox_tables *tables, uint32_t stack);

/* As members of the thread's object. */
void firefox_tables_write(const struct firefox_tables *tables, struct json *json);

void firefox_tables_free(struct firefox_tables *tables);
