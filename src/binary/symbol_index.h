/*
 * The functions of several symbol tables, by address. The names stay in the files, and are read one
 * at a time. All zero is empty.
 */
#pragma once

#include "binary/binary.h"
#include "binary/spans.h"
#include "binary/symbol_table.h"

struct symbol_index {
    VECTOR(struct symbol_table) tables;
    VECTOR(struct indexed_symbol) symbols;
    struct spans spans;
};

/* Its file must outlive the index. On an error, what could be read is kept. */
struct error *symbol_index_add(struct symbol_index *index, struct symbol_table table);

/* Call after the last addition. */
void symbol_index_finish(struct symbol_index *index);

/* The innermost symbols that cover the address; NULL if none. Aliases share the result. */
const struct span *symbol_index_find(const struct symbol_index *index, uint64_t address);

/* The longest that start just there, even without a size; NULL if none. */
const struct span *symbol_index_at(const struct symbol_index *index, uint64_t address);

/*
 * The best of the aliases' names, and for a static function its source file, else "". A part or a
 * clone of a function gives that function's. The caller frees both.
 */
void symbol_index_describe(const struct symbol_index *index, const struct span *span, char **name,
                           char **file);

/* Of aliases, the one that is seen furthest decides. */
enum symbol_kind symbol_index_kind(const struct symbol_index *index, const struct span *span);

/* The name of an untyped symbol, for the caller to free. NULL for any other. */
char *symbol_index_label(const struct symbol_index *index, const struct span *span);

void symbol_index_free(struct symbol_index *index);
