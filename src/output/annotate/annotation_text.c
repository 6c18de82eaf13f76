#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "output/annotate/annotation.h"
#include "output/annotate/page.h"

#define HOTTEST_LINES 3
#define LINE_WIDTH 6

struct hot_line {
    const struct source_file *source;
    struct annotated_line line;
};

static void write_heading(struct page *page)
{
    struct terminal *terminal = &page->terminal;
    const struct annotation *annotation = page->annotation;
    const struct profile_function *function = &page->profile->functions.items[annotation->function];
    uint64_t whole = page->selection->totals.weight;
    terminal_title(terminal, "Function");
    terminal_words(terminal, STYLE_BOLD, "%s", function->shown_name);
    if (*function->module)
        terminal_words(terminal, STYLE_DIM, " in %s", path_basename(function->module));
    terminal_end_line(terminal);
    terminal_title(terminal, "");
    terminal_words(terminal, STYLE_PLAIN,
                   "%s self and %s in total, of %s sample%s. Shares below are of that total.",
                   percent_text(annotation->cost.self, whole).text,
                   percent_text(annotation->cost.total, whole).text,
                   units_count(page->selection->totals.samples).text,
                   plural(page->selection->totals.samples));
    terminal_end_line(terminal);
}

static int compare_heat(const void *left, const void *right)
{
    const struct annotated_line *a = &((const struct hot_line *)left)->line;
    const struct annotated_line *b = &((const struct hot_line *)right)->line;
    if (a->cost.self != b->cost.self)
        return COMPARE(b->cost.self, a->cost.self);
    return a->cost.total != b->cost.total ? COMPARE(b->cost.total, a->cost.total)
                                          : COMPARE(a->line, b->line);
}

static void write_hot_line(struct page *page, const struct hot_line *hot)
{
    AUTO_FREE char *text = source_file_line(hot->source, hot->line.line);
    AUTO_FREE char *whole =
        text_format("%s:%" PRIu32 "%s%s", path_basename(hot->source->path), hot->line.line,
                    text ? "  " : "", text ? text + strspn(text, " ") : "");
    page_cost(page, hot->line.cost);
    page_finish_line(page, STYLE_PLAIN, whole);
}

static void write_hottest(struct page *page)
{
    VECTOR(struct hot_line) lines = {0};
    vector_each (file, &page->annotation->files) {
        vector_each (line, &file->lines) {
            if (line->cost.total)
                vector_push(&lines, (struct hot_line){file->source, *line});
        }
    }
    vector_sort(&lines, compare_heat);
    terminal_end_line(&page->terminal);
    /* The warning must come before the lines that it doubts. */
    for (size_t i = 0; i < MIN(lines.count, HOTTEST_LINES); i++) {
        if (lines.items[i].source->state != SOURCE_MISSING)
            page_warn_of_file(page, lines.items[i].source);
    }
    if (lines.count) {
        page_cost_titles(page);
        page_finish_line(page, STYLE_DIM, "Hottest lines");
    } else {
        page_note(page, STYLE_WARNING,
                  "No sample has a line. Compile with debug information (-g), if the runtime and "
                  "the profile's format give lines at all.");
    }
    for (size_t i = 0; i < MIN(lines.count, HOTTEST_LINES); i++)
        write_hot_line(page, &lines.items[i]);
    if (lines.count && page->annotation->without_line.total) {
        page_cost(page, page->annotation->without_line);
        page_finish_line(page, STYLE_DIM, "(line unknown)");
    }
    vector_free(&lines);
}

static void write_line(struct page *page, const struct source_file *source,
                       const struct annotated_line *line)
{
    AUTO_FREE char *number = text_format("%" PRIu32, line->line);
    AUTO_FREE char *text = source_file_line(source, line->line);
    page_cost(page, line->cost);
    page_right(page, STYLE_DIM, LINE_WIDTH, number);
    if (text && *text)
        terminal_tab(&page->terminal, page->terminal.column + INDENT);
    page_finish_line(page, STYLE_PLAIN, text ? text : "");
}

static void write_file(struct page *page, const struct annotated_file *file)
{
    const struct source_file *source = file->source;
    const struct annotated_line *lines = file->lines.items;
    terminal_end_line(&page->terminal);
    terminal_title(&page->terminal, "Source");
    terminal_words(&page->terminal, STYLE_PLAIN, "%s%s",
                   source->place ? source->place : source->path,
                   source->state == SOURCE_EMBEDDED ? ", from the recording" : "");
    terminal_end_line(&page->terminal);
    page_warn_of_file(page, source);
    page_cost_titles(page);
    page_right(page, STYLE_DIM, LINE_WIDTH, "Line");
    terminal_end_line(&page->terminal);
    AUTO_FREE bool *shown = page_choose_rows(page, &lines->cost, sizeof *lines, file->lines.count);
    uint32_t next = lines[0].line;
    for (size_t i = 0; i < file->lines.count; i++) {
        if (!shown[i])
            continue;
        if (source->state && lines[i].line != next)
            page_gap(page);
        write_line(page, source, &lines[i]);
        next = lines[i].line + 1;
    }
    if (!shown[file->lines.count - 1])
        page_gap(page);
}

static void write_listings(struct page *page)
{
    bool follows_rows = true;
    vector_each (listing, &page->annotation->listings) {
        if (follows_rows)
            terminal_end_line(&page->terminal);
        page_listing(page, listing);
        follows_rows = listing->rows.count;
    }
    if (!page->annotation->listings.count) {
        terminal_end_line(&page->terminal);
        page_note(page, STYLE_DIM, "The profile tells of no machine code for this function.");
    }
}

static void write_annotation(struct page *page, const struct annotate_options *options)
{
    write_heading(page);
    if (!options->without_lines)
        write_hottest(page);
    vector_each (file, &page->annotation->files) {
        if (file->lines.count)
            write_file(page, file);
    }
    if (!options->without_code)
        write_listings(page);
    map_free(&page->files_told);
}

void annotations_write_text(FILE *out, struct annotations *annotations,
                            const struct annotate_options *options, bool verbose)
{
    struct page page = {.terminal = terminal_for(out),
                        .profile = annotations->selection->profile,
                        .selection = annotations->selection,
                        .sources = &annotations->sources,
                        .with_source = !options->without_lines,
                        .verbose = verbose};
    vector_each (annotation, &annotations->all) {
        if (page.annotation)
            terminal_end_line(&page.terminal);
        page.annotation = annotation;
        write_annotation(&page, options);
    }
    if (page.has_guesses || annotations->left_out)
        terminal_end_line(&page.terminal);
    if (page.has_guesses)
        page_note(&page, STYLE_DIM,
                  "? marks a guess: nothing known leads there, so it may be padding or data.");
    if (annotations->left_out) {
        AUTO_FREE char *more =
            text_format("Not shown: %s more function%s. Raise --limit.",
                        units_count(annotations->left_out).text, plural(annotations->left_out));
        page_note(&page, STYLE_DIM, more);
    }
}
