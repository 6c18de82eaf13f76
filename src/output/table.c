#include "output/table.h"

#include "base/text.h"

#define GAP 2
/* With no width to fit, wider names go last, and other text is padded to half of the second. */
#define WIDEST_INNER_NAME 56
#define WIDEST_PADDING 512
/* Optional columns go before a name gets less than this, and other text less than half of it. */
#define COMFORTABLE_NAME 28
#define LEAST_TEXT 6

struct cell {
    const char *prefix;
    const char *text;
    enum style style;
};

struct layout {
    size_t count;
    size_t widths[TABLE_COLUMN_LIMIT]; /* 0 for a column that is left out */
    size_t order[TABLE_COLUMN_LIMIT];  /* the columns, from left to right */
};

void table_add(struct table *table, enum style style, const char *text)
{
    AUTO_FREE char *harmless = text_printable(text);
    vector_push(&table->cells, (struct cell){"", arena_copy_text(&table->texts, harmless), style});
}

void table_add_format(struct table *table, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = text_vformat(format, arguments);
    va_end(arguments);
    table_add(table, style, text);
}

void table_prefix(struct table *table, const char *prefix)
{
    vector_last(&table->cells).prefix = arena_copy_text(&table->texts, prefix);
}

static struct layout measure(const struct table *table)
{
    struct layout layout = {.count = 1};
    while (table->columns[layout.count].title)
        layout.count++;
    for (size_t i = 0; i < table->cells.count; i++) {
        const struct cell *cell = &table->cells.items[i];
        size_t width = fit_width(cell->prefix) + fit_width(cell->text);
        layout.widths[i % layout.count] = MAX(layout.widths[i % layout.count], width);
    }
    for (size_t i = 0; i < layout.count; i++) {
        layout.order[i] = i;
        if (layout.widths[i])
            layout.widths[i] = MAX(layout.widths[i], fit_width(table->columns[i].title));
    }
    return layout;
}

/* The width of a column when names get `name_width`. */
static size_t capped(const struct column *column, size_t width, size_t name_width)
{
    if (column->fit == FIT_NEVER)
        return width;
    if (column->wide)
        name_width += name_width / 2;
    return MIN(width, MAX(column->fit == FIT_NAME ? name_width : name_width / 2, LEAST_TEXT));
}

static size_t line_width(const struct table *table, const struct layout *layout, size_t name_width)
{
    size_t total = INDENT;
    for (size_t i = 0; i < layout->count; i++) {
        if (layout->widths[i])
            total += capped(&table->columns[i], layout->widths[i], name_width) + GAP;
    }
    return total - GAP;
}

static void drop_columns(const struct table *table, struct layout *layout, size_t width)
{
    for (unsigned turn = 1; turn <= layout->count; turn++) {
        if (line_width(table, layout, COMFORTABLE_NAME) <= width)
            return;
        for (size_t i = 0; i < layout->count; i++) {
            if (table->columns[i].optional == turn)
                layout->widths[i] = 0;
        }
    }
}

static void move_long_names_last(const struct table *table, struct layout *layout)
{
    for (size_t place = 0; place + 1 < layout->count; place++) {
        size_t i = layout->order[place];
        if (table->columns[i].fit == FIT_NAME && layout->widths[i] > WIDEST_INNER_NAME) {
            layout->order[place] = layout->order[place + 1];
            layout->order[place + 1] = i;
        }
    }
}

static void fit_layout(const struct table *table, struct layout *layout, size_t width)
{
    size_t name_width = WIDEST_PADDING;
    if (width) {
        drop_columns(table, layout, width);
        for (name_width = width * 2; name_width && line_width(table, layout, name_width) > width;)
            name_width--;
    } else {
        move_long_names_last(table, layout);
    }
    for (size_t i = 0; i < layout->count; i++)
        layout->widths[i] = capped(&table->columns[i], layout->widths[i], name_width);
}

static void print_cell(struct terminal *terminal, const struct column *column,
                       const struct cell *cell, size_t start, size_t width)
{
    if (!*cell->text)
        return;
    size_t room = width - MIN(width, fit_width(cell->prefix));
    AUTO_FREE char *text = fit_text(cell->text, room, terminal->width ? column->fit : FIT_NEVER);
    if (column->right)
        start += room - MIN(room, fit_width(text));
    terminal_tab(terminal, terminal->column ? MAX(start, terminal->column + GAP) : start);
    terminal_put(terminal, STYLE_DIM, cell->prefix);
    terminal_put(terminal, cell->style, text);
}

static void print_row(const struct table *table, const struct layout *layout,
                      const struct cell *cells, struct terminal *terminal)
{
    size_t start = INDENT;
    for (size_t place = 0; place < layout->count; place++) {
        size_t i = layout->order[place];
        if (!layout->widths[i])
            continue;
        print_cell(terminal, &table->columns[i], &cells[i], start, layout->widths[i]);
        start += layout->widths[i] + GAP;
    }
    terminal_end_line(terminal);
}

void table_print(const struct table *table, struct terminal *terminal)
{
    if (!table->cells.count)
        return;
    struct layout layout = measure(table);
    fit_layout(table, &layout, terminal->width);
    struct cell titles[TABLE_COLUMN_LIMIT];
    for (size_t i = 0; i < layout.count; i++)
        titles[i] = (struct cell){"", table->columns[i].title, STYLE_DIM};
    print_row(table, &layout, titles, terminal);
    for (size_t i = 0; i < table->cells.count && !ferror(terminal->out); i += layout.count)
        print_row(table, &layout, &table->cells.items[i], terminal);
}

void table_free(struct table *table)
{
    vector_free(&table->cells);
    arena_free(&table->texts);
}
