#include "output/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"
#include "output/fit.h"

#define USUAL_WIDTH 80
#define LEAST_WIDTH 40
#define TITLE_WIDTH 11

/* Only the terminal's own colours, so that they suit its theme. */
static const char *const escapes[STYLE_TIER + TIER_COUNT] = {
    [STYLE_BOLD] = "1",
    [STYLE_DIM] = "2",
    [STYLE_WARNING] = "33",
    [STYLE_TIER + TIER_UNKNOWN] = "2",
    [STYLE_TIER + TIER_NATIVE] = "34",
    [STYLE_TIER + TIER_KERNEL] = "91",
    [STYLE_TIER + TIER_INTERPRETER] = "31",
    [STYLE_TIER + TIER_BASELINE] = "33",
    [STYLE_TIER + TIER_OPTIMISED] = "32",
    [STYLE_TIER + TIER_PRECOMPILED] = "96",
    [STYLE_TIER + TIER_JIT] = "92",
    [STYLE_TIER + TIER_RUNTIME] = "36",
    [STYLE_TIER + TIER_GC] = "35",
    [STYLE_TIER + TIER_COMPILER] = "94",
};

static const char *environment(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

struct terminal terminal_for(FILE *out)
{
    struct terminal terminal = {.out = out};
    uint64_t width = 0;
    error_free(units_parse_count(environment("COLUMNS"), 1, UINT16_MAX, &width));
    if (isatty(fileno(out))) {
        struct winsize size = {0};
        ioctl(fileno(out), TIOCGWINSZ, &size);
        if (!width)
            width = size.ws_col ? size.ws_col : USUAL_WIDTH;
        terminal.colour = !*environment("NO_COLOR") && strcmp(environment("TERM"), "dumb") != 0;
    }
    terminal.width = width ? MAX(width, LEAST_WIDTH) : 0;
    return terminal;
}

void terminal_put(struct terminal *terminal, enum style style, const char *text)
{
    AUTO_FREE char *harmless = text_printable(text);
    if (terminal->colour && escapes[style] && *harmless)
        fprintf(terminal->out, "\033[%sm%s\033[0m", escapes[style], harmless);
    else
        fputs(harmless, terminal->out);
    terminal->column += fit_width(harmless);
}

void terminal_tab(struct terminal *terminal, size_t column)
{
    for (; terminal->column < column; terminal->column++)
        fputc(' ', terminal->out);
    terminal->hanging = column;
}

void terminal_end_line(struct terminal *terminal)
{
    fputc('\n', terminal->out);
    terminal->column = 0;
}

static void wrap(struct terminal *terminal)
{
    terminal_end_line(terminal);
    terminal_tab(terminal, terminal->hanging);
}

/* How many bytes go on this line: whole words, or part of one that no line could hold. */
static size_t line_length(const struct terminal *terminal, const char *text)
{
    if (!terminal->width)
        return strlen(text);
    size_t fits = fit_prefix(text, terminal->width - MIN(terminal->column, terminal->width));
    if (!text[fits])
        return fits;
    const char *space = memrchr(text, ' ', fits + 1);
    if (space)
        return space - text;
    return terminal->column > terminal->hanging ? 0 : fits;
}

void terminal_words(struct terminal *terminal, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *raw = text_vformat(format, arguments);
    va_end(arguments);
    AUTO_FREE char *text = text_printable(raw);
    for (const char *rest = text; *rest;) {
        size_t length = line_length(terminal, rest);
        AUTO_FREE char *line = text_copy_n(rest, length);
        terminal_put(terminal, style, line);
        rest += length;
        rest += strspn(rest, " ");
        if (*rest)
            wrap(terminal);
    }
}

void terminal_separate(struct terminal *terminal, const char *separator, size_t width)
{
    if (terminal->column <= terminal->hanging)
        return;
    if (terminal->width && terminal->column + fit_width(separator) + width > terminal->width)
        wrap(terminal);
    else
        terminal_put(terminal, STYLE_DIM, separator);
}

void terminal_title(struct terminal *terminal, const char *title)
{
    terminal_put(terminal, STYLE_BOLD, title);
    terminal_tab(terminal, TITLE_WIDTH);
}

struct units_text percent_text(uint64_t part, uint64_t whole)
{
    double percent = whole ? 100.0 * (double)part / (double)whole : 0;
    struct units_text result;
    if (part && percent < 0.05)
        return (struct units_text){"<0.1%"};
    if (part < whole && percent >= 99.95)
        return (struct units_text){">99.9%"};
    snprintf(result.text, sizeof result.text, "%.1f%%", percent);
    return result;
}

const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
