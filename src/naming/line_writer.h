/* Writes the line table of one piece of code, joining neighbours that have the same scopes. */
#pragma once

#include "naming/catalog.h"

/* Start with `catalog` and `code` set. */
struct line_writer {
    struct catalog *catalog;
    uint32_t code;
    struct code_span span; /* of the row that is not written yet */
    VECTOR(struct scope) scopes;
};

/* In order of offset. The scopes' files must last until the end. */
void line_writer_add(struct line_writer *writer, struct code_span span, struct scope_list scopes);

void line_writer_finish(struct line_writer *writer);
