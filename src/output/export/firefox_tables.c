#include "output/export/firefox_tables.h"

#include <string.h>

/* A row is an array of numbers, with these for what is none. */
enum {
    CELL_NULL = -2,
    CELL_FALSE = -3,
    CELL_TRUE = -4
};

#define NO_RESOURCE (-1)
#define NO_ADDRESS (-1)
#define RESOURCE_LIBRARY 1

static const char *const resource_columns[] = {"name", "lib", "host", "type", NULL};
static const char *const function_columns[] = {
    "name", "isJS", "relevantForJS", "resource", "fileName", "lineNumber", "columnNumber", NULL};
static const char *const frame_columns[] = {
    "func",    "category",     "subcategory",   "line",           "column", "inlineDepth",
    "address", "nativeSymbol", "innerWindowID", "implementation", NULL};
static const char *const stack_columns[] = {"prefix", "frame", "category", "subcategory", NULL};
static const char *const symbol_columns[] = {"libIndex", "address", "name", "functionSize", NULL};

static uint32_t add_row(struct interner *table, const int64_t *cells, size_t size)
{
    return interner_add(table, cells, size, NULL) - 1;
}

static int64_t or_null(uint32_t number)
{
    return number ? (int64_t)number : CELL_NULL;
}

uint32_t firefox_tables_string(struct firefox_tables *tables, const char *text)
{
    return interner_add(&tables->strings, text, strlen(text), NULL) - 1;
}

static int64_t add_resource(struct firefox_tables *tables, const char *module)
{
    if (!*module)
        return NO_RESOURCE;
    int64_t row[] = {firefox_tables_string(tables, module), CELL_NULL, CELL_NULL, RESOURCE_LIBRARY};
    return add_row(&tables->resources, row, sizeof row);
}

static uint32_t add_function(struct firefox_tables *tables, const struct profile_function *function)
{
    int64_t name = firefox_tables_string(tables, function->shown_name);
    int64_t resource = add_resource(tables, function->module);
    int64_t file =
        *function->file ? (int64_t)firefox_tables_string(tables, function->file) : CELL_NULL;
    int64_t row[] = {name,
                     function->flags & FUNCTION_MANAGED ? CELL_TRUE : CELL_FALSE,
                     CELL_FALSE,
                     resource,
                     file,
                     or_null(function->line),
                     or_null(function->column)};
    return add_row(&tables->functions, row, sizeof row);
}

static int64_t add_stack(struct firefox_tables *tables, int64_t parent, uint32_t stack)
{
    const struct profile *profile = tables->selection->profile;
    const struct profile_frame *frame = profile_stack_frame(profile, stack);
    const struct profile_function *function = &profile->functions.items[frame->function];
    enum tier tier = tables->selection->traits[stack].tier;
    if (tables->role && (tier == TIER_NATIVE || tier == TIER_RUNTIME))
        tier = tables->role;
    /* The format has no place for a line in another file. */
    int64_t line = frame->file == function->file ? or_null(frame->line) : CELL_NULL;
    int64_t frame_row[] = {add_function(tables, function),
                           tier,
                           0,
                           line,
                           CELL_NULL,
                           frame->inline_depth,
                           NO_ADDRESS,
                           CELL_NULL,
                           0,
                           CELL_NULL};
    int64_t row[] = {parent, add_row(&tables->frames, frame_row, sizeof frame_row), tier, 0};
    return add_row(&tables->stacks, row, sizeof row);
}

uint32_t firefox_tables_stack(struct firefox_tables *tables, uint32_t stack)
{
    const struct profile_stack *stacks = tables->selection->profile->stacks.items;
    for (; stack && !map_get(&tables->stack_rows, stack); stack = stacks[stack].parent)
        vector_push(&tables->pending, stack);
    int64_t row = stack ? (int64_t)map_get(&tables->stack_rows, stack) - 1 : CELL_NULL;
    while (tables->pending.count) {
        stack = tables->pending.items[--tables->pending.count];
        row = add_stack(tables, row, stack);
        map_put(&tables->stack_rows, stack, row + 1);
    }
    return row;
}

static void write_cell(struct json *json, int64_t cell)
{
    if (cell == CELL_NULL)
        json_null(json, NULL);
    else if (cell == CELL_FALSE || cell == CELL_TRUE)
        json_bool(json, NULL, cell == CELL_TRUE);
    else
        json_signed(json, NULL, cell);
}

static void write_table(struct json *json, const char *key, const char *const *columns,
                        const struct interner *table)
{
    json_open_object(json, key);
    for (size_t i = 0; columns[i]; i++) {
        json_open_list(json, columns[i]);
        vector_each (row, &table->keys) {
            int64_t cell;
            memcpy(&cell, row->bytes + i * sizeof cell, sizeof cell);
            write_cell(json, cell);
        }
        json_close_list(json);
    }
    json_number(json, "length", table->keys.count);
    json_close_object(json);
}

void firefox_tables_write(const struct firefox_tables *tables, struct json *json)
{
    write_table(json, "stackTable", stack_columns, &tables->stacks);
    write_table(json, "frameTable", frame_columns, &tables->frames);
    write_table(json, "funcTable", function_columns, &tables->functions);
    write_table(json, "resourceTable", resource_columns, &tables->resources);
    write_table(json, "nativeSymbols", symbol_columns, &(struct interner){0});
    json_open_list(json, "stringArray");
    vector_each (string, &tables->strings.keys)
        json_text(json, NULL, string->bytes);
    json_close_list(json);
}

void firefox_tables_free(struct firefox_tables *tables)
{
    interner_free(&tables->strings);
    interner_free(&tables->resources);
    interner_free(&tables->functions);
    interner_free(&tables->frames);
    interner_free(&tables->stacks);
    map_free(&tables->stack_rows);
    vector_free(&tables->pending);
}
