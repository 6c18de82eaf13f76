#include <inttypes.h>

#include "output/outline.h"
#include "output/section.h"
#include "query/callers.h"

/* Guides take two cells a fork, and at most a quarter of the terminal. */
#define CELLS_PER_FORK_SHOWN 8
#define MOST_FORKS_UNBOUNDED 40

struct tree_table {
    const struct report *report;
    struct table table;
    bool shows_self;
};

static void add_label(struct table *table, const struct row *row, const struct outline_line *line)
{
    struct units_text count = units_count(line->count);
    if (line->kind == OUTLINE_NODE)
        table_add_format(table, STYLE_PLAIN, "%s%s", row->name,
                         line->is_restored ? " [tail call]" : "");
    else if (line->kind == OUTLINE_GAP)
        table_add_format(table, STYLE_DIM, "⋮ %s more frames", count.text);
    else if (line->period == 1)
        table_add_format(table, STYLE_DIM, "↻ %s more times", count.text);
    else
        table_add_format(table, STYLE_DIM, "↻ these %" PRIu32 ", %s more times", line->period,
                         count.text);
    table_prefix(table, line->guides);
}

static void add_line(void *context, const struct outline_line *line)
{
    struct tree_table *out = context;
    const struct report *report = out->report;
    const struct row *row = view_row(report->view, line->row);
    uint64_t whole = report->selection->totals.weight;
    bool has_place = line->kind == OUTLINE_NODE && !rows_are_coarse(&report->view->rows);
    table_add(&out->table, STYLE_PLAIN, percent_text(line->total, whole).text);
    table_add(&out->table, STYLE_DIM, weight_text(report->selection, line->total).text);
    table_add(&out->table, STYLE_BOLD,
              out->shows_self && line->self ? percent_text(line->self, whole).text : "");
    add_label(&out->table, row, line);
    table_add_place(&out->table, has_place ? row->module : "", has_place ? row->file : "",
                    row->line, report->verbose);
}

static void write_outline(const struct report *report, struct tree *tree, bool top_down,
                          struct terminal *terminal)
{
    const struct column columns[] = {
        {top_down ? "Total" : "Share", .right = true},
        {weight_title(report->selection), .right = true, .optional = 2},
        {"Self", .right = true},
        {row_title(report->view), .fit = FIT_NAME, .wide = true},
        {"Where", .fit = FIT_END, .optional = 1},
        {0},
    };
    terminal_title(terminal, top_down ? "Call tree" : "Callers");
    put_sample_count(terminal, report->selection);
    terminal_words(terminal, STYLE_DIM, "; each line %s the one that it hangs from",
                   top_down ? "is called by" : "calls");
    terminal_end_line(terminal);

    struct tree_table out = {report, {.columns = columns}, top_down};
    struct outline_options options = {
        .least = report->least,
        .most_forks =
            terminal->width ? terminal->width / CELLS_PER_FORK_SHOWN : MOST_FORKS_UNBOUNDED,
        .whole_chains = report->verbose,
        .take = add_line,
        .context = &out,
    };
    tree_sort(tree);
    size_t hidden = outline_walk(tree, &options);
    table_print(&out.table, terminal);
    table_free(&out.table);
    put_hidden(terminal, report, hidden, "subtree");
}

void tree_write_text(const struct report *report, struct terminal *terminal)
{
    write_outline(report, &report->view->tree, true, terminal);
}

void callers_write_text(const struct report *report, struct terminal *terminal)
{
    CLEANUP(tree_free) struct tree callers;
    uint32_t depth_limit = callers_make(&report->view->tree, report->least, &callers);
    write_outline(report, &callers, false, terminal);
    if (depth_limit) {
        terminal_tab(terminal, INDENT);
        terminal_words(terminal, STYLE_WARNING,
                       "the tree is too large, and stops %s frames from each leaf; choose fewer "
                       "samples or raise --min-percent",
                       units_count(depth_limit).text);
        terminal_end_line(terminal);
    }
}

/* A flat list in depth-first order: parsers refuse deep nesting. */
static void write_nodes(const struct report *report, struct tree *tree, struct json *json)
{
    AUTO_FREE uint32_t *ids = allocate_zeroed(tree->nodes.count, sizeof *ids);
    uint32_t written = 0;
    uint32_t depth = 0;
    bool shown = true;
    tree_sort(tree);
    json_number(json, "total", tree->nodes.items[0].total);
    json_open_list(json, "nodes");
    for (uint32_t at = 0; (at = tree_next(tree, at, shown, &depth)) && !ferror(json->out);) {
        const struct tree_node *node = &tree->nodes.items[at];
        shown = node->total >= report->least;
        if (!shown)
            continue;
        ids[at] = written++;
        json_open_object(json, NULL);
        json_number(json, "id", ids[at]);
        if (node->parent)
            json_number(json, "parent", ids[node->parent]);
        else
            json_null(json, "parent");
        json_number(json, "depth", depth - 1);
        json_row_identity(json, view_row(report->view, node->row));
        json_number(json, "self", node->self);
        json_number(json, "total", node->total);
        if (node->is_restored)
            json_bool(json, "tail_call", true);
        json_close_object(json);
    }
    json_close_list(json);
}

void tree_write_json(const struct report *report, struct json *json)
{
    write_nodes(report, &report->view->tree, json);
}

void callers_write_json(const struct report *report, struct json *json)
{
    CLEANUP(tree_free) struct tree callers;
    uint32_t depth_limit = callers_make(&report->view->tree, report->least, &callers);
    if (depth_limit)
        json_number(json, "depth_limit", depth_limit);
    else
        json_null(json, "depth_limit");
    write_nodes(report, &callers, json);
}
