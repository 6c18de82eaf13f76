#include "output/annotate/page.h"

#include "base/text.h"
#include "output/fit.h"

#define ROWS_SHOWN_WHOLE 80
#define ROWS_AROUND 4
#define SHARE_WIDTH 7
#define COUNT_WIDTH 10
#define HOT_SHARE 10 /* one part in so many */

bool *page_choose_rows(const struct page *page, const struct cost *first, size_t stride,
                       size_t count)
{
    bool *shown = allocate_zeroed(count + 1, sizeof *shown);
    for (size_t i = 0; i < count; i++) {
        const struct cost *cost = (const void *)((const char *)first + i * stride);
        if (!cost->total && !page->verbose && count > ROWS_SHOWN_WHOLE)
            continue;
        for (size_t near = i - MIN(i, ROWS_AROUND); near <= MIN(i + ROWS_AROUND, count - 1); near++)
            shown[near] = true;
    }
    return shown;
}

void page_right(struct page *page, enum style style, size_t width, const char *text)
{
    struct terminal *terminal = &page->terminal;
    terminal_tab(terminal, terminal->column + MAX(width - MIN(width, fit_width(text)), 1));
    terminal_put(terminal, style, text);
}

void page_cost_titles(struct page *page)
{
    page_right(page, STYLE_DIM, COUNT_WIDTH,
               page->selection->weighs_by_period ? "Weight" : "Samples");
    page_right(page, STYLE_DIM, SHARE_WIDTH, "Self");
    page_right(page, STYLE_DIM, SHARE_WIDTH, "Total");
    terminal_tab(&page->terminal, COST_WIDTH);
}

void page_cost(struct page *page, struct cost cost)
{
    uint64_t whole = page->annotation->cost.total;
    enum style style = cost.self > whole / HOT_SHARE ? STYLE_BOLD : STYLE_PLAIN;
    if (cost.total) {
        page_right(page, style, COUNT_WIDTH, cost.self ? units_count(cost.self).text : "");
        page_right(page, style, SHARE_WIDTH, cost.self ? percent_text(cost.self, whole).text : "");
        page_right(page, STYLE_PLAIN, SHARE_WIDTH, percent_text(cost.total, whole).text);
    }
    terminal_tab(&page->terminal, COST_WIDTH);
}

void page_finish_line(struct page *page, enum style style, const char *text)
{
    struct terminal *terminal = &page->terminal;
    AUTO_FREE char *harmless = text_printable(text);
    size_t room = terminal->width - MIN(terminal->column, terminal->width);
    AUTO_FREE char *cut = terminal->width ? fit_text(harmless, MAX(room, 1), FIT_START) : NULL;
    terminal_put(terminal, style, cut ? cut : harmless);
    terminal_end_line(terminal);
}

void page_gap(struct page *page)
{
    terminal_tab(&page->terminal, COST_WIDTH + 2 * INDENT);
    page_finish_line(page, STYLE_DIM, "…");
}

void page_note(struct page *page, enum style style, const char *text)
{
    terminal_tab(&page->terminal, INDENT);
    terminal_words(&page->terminal, style, "%s", text);
    terminal_end_line(&page->terminal);
}

static char *find_warning(const struct source_file *file)
{
    const char *name = file->place ? file->place : file->path;
    if (file->state == SOURCE_MISSING && file->trouble)
        return text_format("No source from %s.", file->trouble);
    if (file->state == SOURCE_MISSING)
        return text_format("'%s' was not found. Use --source-path or --source-map, or record with "
                           "--embed-source.",
                           name);
    if (file->state == SOURCE_CHANGED)
        return text_format("'%s' has changed since the recording, so these may be the wrong lines. "
                           "Give the old one with --source-path.",
                           name);
    if (file->state == SOURCE_NEWER)
        return text_format("'%s' was written after the recording began, so these may be the wrong "
                           "lines.",
                           name);
    if (file->is_newer_than_code)
        return text_format("'%s' was written after the program was built or started, so these may "
                           "be the wrong lines.",
                           name);
    return NULL;
}

void page_warn_of_file(struct page *page, const struct source_file *file)
{
    if (!*file->path || map_get(&page->files_told, (uintptr_t)file))
        return;
    map_put(&page->files_told, (uintptr_t)file, true);
    AUTO_FREE char *warning = find_warning(file);
    if (warning)
        page_note(page, STYLE_WARNING, warning);
}
