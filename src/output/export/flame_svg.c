#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "output/drawing.h"
#include "output/export/flame.h"
#include "output/section.h"

/* In pixels. flame.js has the same margin, padding, letter and baseline. */
#define MARGIN 12
#define PADDING 3
#define LETTER_WIDTH 6.65
#define ROW_HEIGHT 17
#define BASELINE 12
#define LEGEND_TOP 54
#define LEGEND_ROW 20
#define LEGEND_INDENT 17
#define LEGEND_GAP 16
#define LEGEND_LETTERS 32
#define FOOTER_HEIGHT 46
#define LEAST_LETTERS 3

/* A browser takes seconds over many more. */
#define USUAL_MOST_FRAMES 15000

/* Of 255: on a darker shade, labels are white. */
#define DARK_LUMA 125

/* From flame.js and flame.css: see src/CMakeLists.txt. */
extern const char flame_script[];
extern const char flame_style[];

struct legend_entry {
    size_t shade; /* FLAME_SHADE_LIMIT for the mark of inlined frames */
    char *text;
    double x;
    unsigned y;
};

struct picture {
    FILE *out;
    const struct flame *flame;
    const struct flame_options *options;
    struct flame_layout layout;
    double whole;
    unsigned width;
    unsigned header_height;
    unsigned height;
    VECTOR(struct legend_entry) legend;
};

static char *fitted(const char *text, size_t letters, enum fit_manner manner)
{
    AUTO_FREE char *safe = text_printable(text);
    return fit_text(safe, letters, manner);
}

static size_t main_shade(const struct flame_frame *frame)
{
    size_t most = 0;
    for (size_t i = 1; i < FLAME_SHADE_LIMIT; i++)
        most = frame->shades[i] > frame->shades[most] ? i : most;
    return most;
}

static bool is_inlined(const struct flame_frame *frame)
{
    return frame->inlined > flame_size(frame->weight) / 2;
}

/* Only what the picture uses, in as many rows as that takes. */
static void plan_legend(struct picture *picture)
{
    bool used[FLAME_SHADE_LIMIT + 1] = {0};
    vector_each (frame, &picture->layout.frames) {
        used[main_shade(frame)] |= frame->depth > 0;
        used[FLAME_SHADE_LIMIT] |= is_inlined(frame);
    }
    double x = MARGIN;
    unsigned y = LEGEND_TOP;
    for (size_t i = 0; i <= FLAME_SHADE_LIMIT; i++) {
        const char *meaning = i < FLAME_SHADE_LIMIT ? picture->flame->shades[i].meaning : "inlined";
        if (!used[i] || !meaning)
            continue;
        char *text = fitted(meaning, LEGEND_LETTERS, FIT_END);
        double width = LEGEND_INDENT + (double)fit_width(text) * LETTER_WIDTH;
        if (x + width > picture->width - MARGIN) {
            x = MARGIN;
            y += LEGEND_ROW;
        }
        vector_push(&picture->legend, (struct legend_entry){i, text, x, y});
        x += width + LEGEND_GAP;
    }
    picture->header_height = y + (picture->legend.count ? LEGEND_ROW : 0);
}

static bool is_dark(uint32_t colour)
{
    return 0.3 * (colour >> 16) + 0.59 * (colour >> 8 & 0xff) + 0.11 * (colour & 0xff) < DARK_LUMA;
}

static void write_shade(FILE *out, size_t shade, uint32_t colour)
{
    fprintf(out,
            "<pattern id=\"stripes%zu\" width=\"5\" height=\"5\" patternUnits=\"userSpaceOnUse\" "
            "patternTransform=\"rotate(45)\"><path d=\"M0 0h5v5H0z\" fill=\"#%06" PRIx32 "\"/>"
            "<path d=\"M0 0h2v5H0z\" fill=\"#fff\" opacity=\"%s\"/></pattern>\n",
            shade, colour, is_dark(colour) ? ".2" : ".4");
    fprintf(out, "<style>.s%zu rect{fill:#%06" PRIx32 "} .s%zu.inlined rect{fill:url(#stripes%zu)}",
            shade, colour, shade, shade);
    if (is_dark(colour))
        fprintf(out, " #frames .s%zu text{fill:#fff}", shade);
    fputs("</style>\n", out);
}

static void write_definitions(const struct picture *picture)
{
    static const uint32_t neutral = 0xb4b4b4;
    fprintf(picture->out, "<defs>\n<style><![CDATA[\n%s]]></style>\n", flame_style);
    for (size_t i = 0; i < FLAME_SHADE_LIMIT; i++) {
        if (picture->flame->shades[i].colour)
            write_shade(picture->out, i, picture->flame->shades[i].colour);
    }
    write_shade(picture->out, FLAME_SHADE_LIMIT, neutral);
    fputs("</defs>\n", picture->out);
}

static void put_part(FILE *out, const char *what, double part, double whole)
{
    fputs(" · ", out);
    if (part < whole)
        fprintf(out, "%s ", percent_text((uint64_t)ceil(part), (uint64_t)ceil(whole)).text);
    drawing_put_text(out, what);
}

static void put_details(const struct picture *picture, const struct flame_frame *frame)
{
    const struct flame *flame = picture->flame;
    FILE *out = picture->out;
    double size = flame_size(frame->weight);
    if (flame->is_difference)
        fprintf(out, "%s → ", amount_text(frame->weight.before, flame->unit).text);
    fprintf(out, "%s%s", amount_text(frame->weight.after, flame->unit).text,
            *unit_unsaid(flame->unit) ? " " : "");
    drawing_put_text(out, unit_unsaid(flame->unit));
    if (!flame->is_difference)
        fprintf(out, " (%.2f%%)", 100 * size / picture->whole);
    for (size_t i = 0; i < FLAME_SHADE_LIMIT; i++) {
        if (frame->shades[i] > 0 && flame->shades[i].meaning)
            put_part(out, flame->shades[i].meaning, frame->shades[i], size);
    }
    if (frame->inlined > 0)
        put_part(out, "inlined", frame->inlined, size);
}

static void write_frame(const struct picture *picture, const struct flame_frame *frame)
{
    FILE *out = picture->out;
    const char *name = frame->depth ? interner_text(&picture->flame->names, frame->name) : "all";
    double scale = (picture->width - 2 * MARGIN) / picture->whole;
    double x = MARGIN + frame->start * scale;
    double width = flame_size(frame->weight) * scale;
    unsigned row = picture->options->inverted ? frame->depth : picture->layout.depth - frame->depth;
    unsigned y = picture->header_height + PADDING + row * ROW_HEIGHT;
    if (frame->depth)
        fprintf(out, "<g class=\"s%zu%s\"", main_shade(frame), is_inlined(frame) ? " inlined" : "");
    else
        fputs("<g class=\"root\"", out);
    fprintf(out, " data-place=\"%" PRIu32 " %.15g %.15g\"><title>", frame->depth, frame->start,
            flame_size(frame->weight));
    drawing_put_text(out, name);
    fputc('\n', out);
    put_details(picture, frame);
    fprintf(out, "</title><rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\"/>", x, y,
            width - MIN(1, width / 4), ROW_HEIGHT - 1);
    double letters = (width - 2 * PADDING) / LETTER_WIDTH;
    if (letters >= LEAST_LETTERS) {
        AUTO_FREE char *label = fitted(name, (size_t)letters, FIT_NAME);
        fprintf(out, "<text x=\"%.1f\" y=\"%u\">", x + PADDING, y + BASELINE);
        drawing_put_text(out, label);
        fputs("</text>", out);
    }
    fputs("</g>\n", out);
}

static void write_header(const struct picture *picture, const char *title)
{
    FILE *out = picture->out;
    fprintf(out, "<g id=\"header\"><rect class=\"paper\" width=\"100%%\" height=\"%u\"/>\n",
            picture->header_height);
    fprintf(out, "<rect class=\"rule\" y=\"%u\" width=\"100%%\" height=\"1\"/>\n",
            picture->header_height);
    fprintf(out, "<text id=\"heading\" x=\"%d\" y=\"25\">", MARGIN);
    drawing_put_text(out, title);
    fprintf(out, "</text>\n<text id=\"subtitle\" x=\"%d\" y=\"44\">", MARGIN);
    drawing_put_text(out, picture->flame->subtitle);
    if (picture->options->inverted)
        fputs(" · inverted: callers hang below", out);
    if (picture->layout.thinned_at > 0)
        fprintf(out, " · frames of %.2g%% or less are left out",
                100 * picture->layout.thinned_at / picture->whole);
    if (picture->layout.is_cut)
        fprintf(out, " · cut off at %s frames", units_count(FLAME_DEPTH_LIMIT).text);
    fputs("</text>\n<g id=\"legend\">\n", out);
    vector_each (entry, &picture->legend) {
        fprintf(out,
                "<g class=\"s%zu%s\" transform=\"translate(%.0f %u)\">"
                "<rect width=\"12\" height=\"12\"/><text x=\"%d\" y=\"10\">",
                entry->shade, entry->shade == FLAME_SHADE_LIMIT ? " inlined" : "", entry->x,
                entry->y, LEGEND_INDENT);
        drawing_put_text(out, entry->text);
        fputs("</text></g>\n", out);
    }
    fputs("</g></g>\n", out);
}

static void write_footer(const struct picture *picture)
{
    unsigned top = picture->height - FOOTER_HEIGHT;
    fprintf(picture->out,
            "<g id=\"footer\"><rect class=\"paper\" y=\"%u\" width=\"100%%\" height=\"%d\"/>\n"
            "<g aria-live=\"polite\"><text id=\"name\" x=\"%d\" y=\"%u\"/>"
            "<text id=\"details\" x=\"%d\" y=\"%u\"/></g></g>\n",
            top, FOOTER_HEIGHT, MARGIN, top + ROW_HEIGHT, MARGIN, top + 2 * ROW_HEIGHT);
}

static void write_picture(const struct picture *picture)
{
    FILE *out = picture->out;
    const struct flame_options *options = picture->options;
    const char *title = options->title ? options->title : picture->flame->title;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%u\" class=\"%s%s\">\n"
            "<title>",
            picture->width, picture->height, options->inverted ? "inverted" : "upright",
            options->width ? "" : " fluid");
    drawing_put_text(out, title);
    fputs("</title>\n", out);
    write_definitions(picture);
    fputs("<rect class=\"paper\" width=\"100%\" height=\"100%\"/>\n<g id=\"frames\">\n", out);
    for (size_t i = 0; i < picture->layout.frames.count && !ferror(out); i++)
        write_frame(picture, &picture->layout.frames.items[i]);
    fputs("</g>\n", out);
    write_header(picture, title);
    write_footer(picture);
    fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", flame_script);
}

static void lay_out(struct picture *picture)
{
    const struct flame_options *options = picture->options;
    double min_width = options->has_min_width ? options->min_width : FLAME_USUAL_MIN_WIDTH;
    flame_lay_out(picture->flame, options->inverted, min_width / (picture->width - 2 * MARGIN),
                  &picture->layout);
    if (!options->has_min_width)
        flame_layout_thin_out(&picture->layout, USUAL_MOST_FRAMES);
}

void flame_write_svg(FILE *out, const struct flame *flame, const struct flame_options *options)
{
    struct picture picture = {.out = out, .flame = flame, .options = options};
    picture.width = options->width ? options->width : FLAME_USUAL_WIDTH;
    lay_out(&picture);
    double whole = flame_size(picture.layout.frames.items->weight);
    picture.whole = whole > 0 ? whole : 1;
    plan_legend(&picture);
    picture.height =
        picture.header_height + PADDING + (picture.layout.depth + 1) * ROW_HEIGHT + FOOTER_HEIGHT;
    write_picture(&picture);
    vector_each (entry, &picture.legend)
        free(entry->text);
    vector_free(&picture.legend);
    flame_layout_free(&picture.layout);
}
