#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "output/drawing.h"
#include "output/histogram/words.h"
#include "output/histogram/writers.h"
#include "output/section.h"

/* A row for each bin, so that every address and symbol can be read without a script. In pixels. */
#define WIDTH 1200
#define MARGIN 12
#define LINE 16
#define BAR_HEIGHT 13
#define BASELINE 11
#define GAP_HEIGHT 6
#define ADDRESS_RIGHT 150
#define COUNT_RIGHT 235
#define BAR_LEFT 245
#define BAR_WIDTH 360
#define SYMBOLS_LEFT 615
#define LETTER_WIDTH 7.3
#define HEADER_LINES 4
#define SYMBOLS_IN_ROW 2
#define SYMBOLS_IN_TIP 8

static void put_words(FILE *out, size_t x, size_t y, const char *class, const char *words)
{
    AUTO_FREE char *safe = text_printable(words);
    AUTO_FREE char *fitted =
        fit_text(safe, (size_t)((double)(WIDTH - MARGIN - x) / LETTER_WIDTH), FIT_START);
    fprintf(out, "<text x=\"%zu\" y=\"%zu\" class=\"%s\">", x, y + BASELINE, class);
    drawing_put_text(out, fitted);
    fputs("</text>\n", out);
}

static bool starts_space(const struct histogram *histogram, const struct bin *bin)
{
    return bin == histogram->bins.items || bin[-1].space != bin->space;
}

static size_t room_above(const struct histogram *histogram, const struct bin *bin)
{
    if (starts_space(histogram, bin))
        return (size_t)2 * LINE;
    return bin->gap && histogram->bin_size > 1 ? GAP_HEIGHT : 0;
}

static void put_tip(FILE *out, const struct histogram *histogram, const struct bin *bin)
{
    CLEANUP(buffer_free) struct buffer tip = {0};
    buffer_add_format(&tip, "0x%" PRIx64 "-0x%" PRIx64 ": %s ", bin->start, bin->start + bin->size,
                      percent_text(bin->weight, histogram->weight).text);
    words_add_symbols(&tip, histogram, bin, SYMBOLS_IN_TIP);
    fputs("<title>", out);
    drawing_put_text(out, buffer_text(&tip));
    fputs("</title>\n", out);
}

static void put_bar(FILE *out, const struct histogram *histogram, const struct bin *bin, size_t y)
{
    uint64_t weights[TIER_COUNT] = {[TIER_UNKNOWN] = bin->weight};
    for (size_t i = 0; i < bin->share_count; i++) {
        const struct bin_share *share = &histogram->shares.items[bin->first_share + i];
        weights[TIER_UNKNOWN] -= share->weight;
        weights[histogram->symbols.items[share->symbol].tier] += share->weight;
    }
    double scale = fmax(BAR_WIDTH / (double)histogram->heaviest, 1 / (double)bin->weight);
    double x = BAR_LEFT;
    for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
        double width = (double)weights[tier] * scale;
        if (weights[tier])
            fprintf(out,
                    "<rect x=\"%.2f\" y=\"%zu\" width=\"%.2f\" height=\"%d\" fill=\"#%06" PRIx32
                    "\"/>\n",
                    x, y, width, BAR_HEIGHT, drawing_tier_colours[tier]);
        x += width;
    }
}

static void put_bin(FILE *out, const struct histogram *histogram, const struct bin *bin, size_t y)
{
    CLEANUP(buffer_free) struct buffer words = {0};
    if (starts_space(histogram, bin)) {
        words_add_space(&words, histogram, bin->space);
        put_words(out, MARGIN, y - LINE - GAP_HEIGHT, "bold", buffer_text(&words));
        words.size = 0;
    } else if (room_above(histogram, bin)) {
        fprintf(out, "<path d=\"M%d %zuH%d\"/>\n", MARGIN, y - GAP_HEIGHT + 2,
                BAR_LEFT + BAR_WIDTH);
    }
    fputs("<g>", out);
    put_tip(out, histogram, bin);
    AUTO_FREE char *address = text_format("0x%" PRIx64, bin->start);
    put_words(out, ADDRESS_RIGHT, y, "right", address);
    put_words(out, COUNT_RIGHT, y, "right", weight_text(histogram->selection, bin->weight).text);
    put_bar(out, histogram, bin, y);
    words_add_symbols(&words, histogram, bin, SYMBOLS_IN_ROW);
    put_words(out, SYMBOLS_LEFT, y, "", buffer_text(&words));
    fputs("</g>\n", out);
}

static void put_legend(FILE *out, const struct histogram *histogram, size_t y)
{
    bool seen[TIER_COUNT] = {0};
    vector_each (symbol, &histogram->symbols)
        seen[symbol->tier] = true;
    size_t x = MARGIN;
    for (enum tier tier = TIER_UNKNOWN + 1; tier < TIER_COUNT; tier++) {
        if (!seen[tier])
            continue;
        fprintf(out,
                "<rect x=\"%zu\" y=\"%zu\" width=\"%d\" height=\"%d\" fill=\"#%06" PRIx32 "\"/>\n",
                x, y, BAR_HEIGHT, BAR_HEIGHT, drawing_tier_colours[tier]);
        put_words(out, x + LINE, y, "", tier_name(tier));
        x += (size_t)(2 * LINE + LETTER_WIDTH * (double)strlen(tier_name(tier)));
    }
}

static void put_header(FILE *out, const struct histogram *histogram)
{
    CLEANUP(buffer_free) struct buffer summary = {0};
    CLEANUP(buffer_free) struct buffer notes = {0};
    words_add_summary(&summary, histogram);
    buffer_add_text(&notes, histogram->bin_size > 1 ? "A dotted line skips empty addresses. " : "");
    words_add_omissions(&notes, histogram);
    put_words(out, MARGIN, MARGIN, "bold", buffer_text(&summary));
    put_words(out, MARGIN, MARGIN + LINE, "", buffer_text(&notes));
    put_legend(out, histogram, MARGIN + 2 * LINE + GAP_HEIGHT);
}

void histogram_write_svg(FILE *out, const struct histogram *histogram)
{
    size_t y = (size_t)HEADER_LINES * LINE;
    size_t height = y + MARGIN;
    vector_each (bin, &histogram->bins)
        height += room_above(histogram, bin) + LINE;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%zu\" "
            "viewBox=\"0 0 %d %zu\">\n"
            "<style>text{font:12px monospace;fill:#222}.bold{font-weight:bold}"
            ".right{text-anchor:end}path{stroke:#999;stroke-dasharray:1 3}"
            "g rect{stroke:#555;stroke-width:.4}</style>\n"
            "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
            WIDTH, height, WIDTH, height);
    put_header(out, histogram);
    vector_each (bin, &histogram->bins) {
        y += room_above(histogram, bin);
        put_bin(out, histogram, bin, y);
        y += LINE;
    }
    fputs("</svg>\n", out);
}
