#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "output/histogram/words.h"
#include "output/histogram/writers.h"
#include "output/section.h"

#define BAR_CELLS 24
#define NARROW_BAR_CELLS 12
#define NARROW_TERMINAL 110
#define SYMBOLS_IN_ROW 2

static void add_bar(struct buffer *bar, double share, size_t cells)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    size_t longest = cells * COUNT_OF(eighths);
    size_t length = (size_t)ceil(share * (double)longest);
    for (size_t i = 0; i < length / COUNT_OF(eighths); i++)
        buffer_add_text(bar, "█");
    buffer_add_text(bar, eighths[length % COUNT_OF(eighths)]);
}

static bool shows_modules(const struct histogram *histogram, const struct bin *bin)
{
    unsigned kinds = histogram->request.symbols;
    unsigned bit = ADDRESS_KIND_BIT(ADDRESS_MODULE);
    return histogram->spaces.items[bin->space].kind == SPACE_PROCESS &&
           (!kinds || (kinds & bit && kinds != bit));
}

static void add_bin(struct table *table, const struct histogram *histogram, const struct bin *bin,
                    size_t cells)
{
    const struct address_symbol *symbol = bin_main_symbol(histogram, bin);
    CLEANUP(buffer_free) struct buffer bar = {0};
    CLEANUP(buffer_free) struct buffer symbols = {0};
    add_bar(&bar, (double)bin->weight / (double)histogram->heaviest, cells);
    words_add_symbols(&symbols, histogram, bin, SYMBOLS_IN_ROW);
    table_add(table, STYLE_DIM,
              bin->gap && histogram->bin_size > 1 ? units_size(bin->gap).text : "");
    table_add_format(table, STYLE_PLAIN, "0x%" PRIx64, bin->start);
    table_add(table, STYLE_PLAIN, weight_text(histogram->selection, bin->weight).text);
    table_add(table, STYLE_BOLD, percent_text(bin->weight, histogram->weight).text);
    table_add(table, symbol ? style_of_tier(symbol->tier) : STYLE_PLAIN, buffer_text(&bar));
    table_add(table, STYLE_DIM,
              symbol && shows_modules(histogram, bin) ? path_basename(symbol->module) : "");
    table_add(table, STYLE_PLAIN, buffer_text(&symbols));
}

/* Returns the first bin of the next space. */
static size_t write_space(struct terminal *terminal, const struct histogram *histogram, size_t at)
{
    const struct column columns[] = {
        {"Skipped", .right = true, .optional = 2},
        {"Address", .right = true},
        {weight_title(histogram->selection), .right = true},
        {"Share", .right = true, .optional = 3},
        {.title = ""},
        {"Module", .fit = FIT_START, .optional = 1},
        {"Symbols", .fit = FIT_START, .wide = true},
        {0},
    };
    uint32_t space = histogram->bins.items[at].space;
    size_t cells =
        terminal->width && terminal->width < NARROW_TERMINAL ? NARROW_BAR_CELLS : BAR_CELLS;
    CLEANUP(table_free) struct table table = {.columns = columns};
    for (; at < histogram->bins.count && histogram->bins.items[at].space == space; at++)
        add_bin(&table, histogram, &histogram->bins.items[at], cells);
    CLEANUP(buffer_free) struct buffer title = {0};
    words_add_space(&title, histogram, space);
    terminal_end_line(terminal);
    terminal_words(terminal, STYLE_BOLD, "%s", buffer_text(&title));
    terminal_end_line(terminal);
    table_print(&table, terminal);
    return at;
}

void histogram_write_text(FILE *out, const struct histogram *histogram)
{
    struct terminal terminal = terminal_for(out);
    CLEANUP(buffer_free) struct buffer summary = {0};
    CLEANUP(buffer_free) struct buffer omissions = {0};
    words_add_summary(&summary, histogram);
    words_add_omissions(&omissions, histogram);
    terminal_words(&terminal, STYLE_PLAIN, "%s", buffer_text(&summary));
    terminal_end_line(&terminal);
    if (omissions.size) {
        terminal_words(&terminal, STYLE_DIM, "%s", buffer_text(&omissions));
        terminal_end_line(&terminal);
    }
    for (size_t at = 0; at < histogram->bins.count && !ferror(out);)
        at = write_space(&terminal, histogram, at);
}
