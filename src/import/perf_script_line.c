#include "import/perf_script_line.h"

#include <stdlib.h>
#include <string.h>

#include "base/capped.h"
#include "base/clock.h"
#include "base/text.h"

#define BLANKS " \t"
#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"
#define ADDRESS_DIGITS_MOST 16
#define MODE_LETTERS "KUHGgMESp"
/* A command has at most 15 bytes, which may hold blanks; newer tools pass on longer names. */
#define COMMAND_WORDS_MOST 16

static char *skip_blanks(char *at)
{
    return at + strspn(at, BLANKS);
}

static char *end_of_word(char *at)
{
    return at + strcspn(at, BLANKS);
}

/* perf pads an address to its full width, which tells it from other numbers and from words. */
static bool is_address(char *word)
{
    size_t digits = strspn(word, HEX_DIGITS);
    if (!digits || digits > ADDRESS_DIGITS_MOST || word + digits != end_of_word(word))
        return false;
    size_t width = digits;
    for (const char *before = word - 1; *before == ' '; before--)
        width++;
    return width >= ADDRESS_DIGITS_MOST;
}

/* The address of the data that was touched comes before the frame, and its physical one after.
 * Some word must stand before `at`. */
static char *find_frame(char *at)
{
    char *frame = NULL;
    for (char *word = skip_blanks(at); *word; word = skip_blanks(end_of_word(word))) {
        if (is_address(word) && (!frame || *end_of_word(word)))
            frame = word;
    }
    return frame;
}

/* Each of these takes one word and the blanks after it, or else nothing. */
static bool take_ids(char **at, struct script_header *header)
{
    char *word = *at;
    size_t length = strspn(word, DIGITS "-/");
    if (!length || word + length != end_of_word(word))
        return false;
    char *end;
    header->pid = header->tid = strtoul(word, &end, 10);
    if (*end == '/')
        header->tid = strtoul(end + 1, &end, 10);
    if (end != word + length)
        return false;
    *at = skip_blanks(end);
    return true;
}

static void take_cpu(char **at)
{
    char *word = *at;
    size_t length = word[0] == '[' ? 1 + strspn(word + 1, DIGITS "-") : 0;
    if (length >= 2 && word[length] == ']')
        *at = skip_blanks(word + length + 1);
}

static void take_mode(char **at)
{
    char *end = *at + strspn(*at, MODE_LETTERS);
    if (end == end_of_word(*at))
        *at = skip_blanks(end);
}

static bool take_time(char **at, uint64_t *time)
{
    char *word = *at;
    char *point = word + strspn(word, DIGITS);
    char *end = *point == '.' ? point + 1 + strspn(point + 1, DIGITS) : point;
    if (point == word || end == point || *end != ':')
        return false;
    *time = product_capped(strtoull(word, NULL, 10), SECOND);
    uint64_t unit = SECOND / 10;
    for (const char *digit = point + 1; digit < end; digit++, unit /= 10)
        *time = sum_capped(*time, unit * (*digit - '0'));
    *at = skip_blanks(end + 1);
    return true;
}

static bool is_event(char *word)
{
    char *end = end_of_word(word);
    return end > word + 1 && end[-1] == ':';
}

/* A number is a period if an event or an address follows, or nothing. */
static void take_period(char **at, uint64_t *period)
{
    char *end = *at + strspn(*at, DIGITS);
    char *next = skip_blanks(end);
    if (end == *at || end != end_of_word(*at) ||
        (!is_event(next) && (is_address(*at) || (*next && !is_address(next)))))
        return;
    *period = strtoull(*at, NULL, 10);
    *at = next;
}

/* What follows the command. A number in a command's name passes for ids, but not for a time. */
static bool parse_fields(char *at, bool needs_time, struct script_header *header)
{
    *header = (struct script_header){0};
    if (!take_ids(&at, header))
        return false;
    take_cpu(&at);
    take_mode(&at);
    header->has_time = take_time(&at, &header->time);
    take_period(&at, &header->period);
    if (needs_time ? !header->has_time : !is_event(at))
        return false;
    if (is_event(at)) {
        char *end = end_of_word(at);
        header->event = at;
        at = skip_blanks(end);
        end[-1] = '\0';
    }
    header->rest = at;
    header->frame = find_frame(at);
    if (!header->frame && text_ends_with(at, ")"))
        header->frame = at;
    return true;
}

static bool find_fields(char *command, bool needs_time, struct script_header *header)
{
    char *end = end_of_word(command);
    for (size_t i = 0; i < COMMAND_WORDS_MOST && *end; i++) {
        if (parse_fields(skip_blanks(end), needs_time, header)) {
            *end = '\0';
            header->command = command;
            return true;
        }
        /* A time is no part of a command: this line has none, or no ids. */
        char *word = skip_blanks(end);
        if (take_time(&word, &header->time))
            return false;
        end = end_of_word(word);
    }
    return false;
}

bool script_header_parse(char *line, struct script_header *header)
{
    char *command = skip_blanks(line);
    if (line[0] == '\t')
        return false;
    /* With no time, and indented, it could be a frame unless it ends in one. */
    return find_fields(command, true, header) ||
           ((command == line || find_frame(end_of_word(command))) &&
            find_fields(command, false, header));
}

/* The path may hold brackets too, as in "(/tmp/a.so (deleted))". */
static char *find_module(char *symbol)
{
    size_t depth = 0;
    for (char *at = symbol + strlen(symbol); at-- > symbol;) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return *at == '(' && (at == symbol || at[-1] == ' ') ? at : NULL;
    }
    return NULL;
}

static void cut_later_fields(char *symbol)
{
    static const char *const starts[] = {" ABI:", " ilen: ", " insn: "};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        char *field = strstr(symbol, starts[i]);
        if (field)
            *field = '\0';
    }
}

bool script_frame_parse(char *line, struct script_frame *frame)
{
    char *address = skip_blanks(line);
    size_t digits = strspn(address, HEX_DIGITS);
    if (!digits || digits > ADDRESS_DIGITS_MOST || address + digits != end_of_word(address))
        return false;
    *frame =
        (struct script_frame){strtoull(address, NULL, 16), skip_blanks(address + digits), NULL};
    cut_later_fields(frame->symbol);
    char *module = find_module(frame->symbol);
    if (module) {
        module[strlen(module) - 1] = '\0';
        *(module == frame->symbol ? module : module - 1) = '\0';
        frame->module = module + 1;
    }
    char *plus = strrchr(frame->symbol, '+');
    if (plus && strncmp(plus, "+0x", 3) == 0 && !plus[3 + strspn(plus + 3, HEX_DIGITS)])
        *plus = '\0';
    return true;
}
