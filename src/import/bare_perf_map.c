#include "import/bare_perf_map.h"

#include <ctype.h>

#include "base/text.h"
#include "import/announced_code.h"
#include "import/text_lines.h"
#include "jit/perf_map.h"

#define DIGITS "0123456789"
#define BLANKS " \t"
/* No code lies in the first page. */
#define SHORTEST_ADDRESS 4
#define LONGEST_PID 9

/* What follows a hexadecimal number of `least` digits or more, and its blanks; or NULL. */
static const char *after_number(const char *text, size_t least)
{
    if (text[0] == '0' && tolower((unsigned char)text[1]) == 'x')
        text += strlen("0x");
    size_t length = strspn(text, DIGITS "abcdefABCDEF");
    size_t blanks = strspn(text + length, BLANKS);
    return length >= least && blanks ? text + length + blanks : NULL;
}

/* Folded stacks may start with hexadecimal words too: `face add one 7`, or `401000 12 15`. */
static bool looks_like_entry(const char *line)
{
    line += strspn(line, BLANKS);
    const char *size = after_number(line, SHORTEST_ADDRESS);
    const char *name = size ? after_number(size, 1) : NULL;
    return name && line + strcspn(line, DIGITS) < size && name[strspn(name, DIGITS ".")];
}

static bool ends_in_count(const char *line)
{
    const char *word = line + strlen(line);
    while (word > line && strchr(DIGITS ".", word[-1]))
        word--;
    return *word && word > line && isblank((unsigned char)word[-1]);
}

static bool recognise(struct cursor head)
{
    CLEANUP(buffer_free) struct buffer line = {0};
    size_t entries = 0;
    size_t stacks = 0;
    size_t others = 0;
    while (text_head_next_line(&head, &line)) {
        if (looks_like_entry(buffer_text(&line)))
            entries++;
        else if (ends_in_count(buffer_text(&line)))
            stacks++;
        else
            others++;
    }
    return entries > stacks && others <= 2 * entries;
}

/* Only the name `perf-PID.map` tells it. 0 if unknown. */
static uint32_t pid_in_name(const char *name)
{
    const char *digits = text_after(name, "perf-");
    size_t length = digits ? strspn(digits, DIGITS) : 0;
    bool is_pid = length && length <= LONGEST_PID && text_starts_with(digits + length, ".map");
    return is_pid ? strtoul(digits, NULL, 10) : 0;
}

static struct error *read_map(struct source *source, struct builder *builder)
{
    const char *name = path_basename(source->name);
    builder_run(builder, "perf map", NULL, 0, 0);
    CLEANUP(announced_code_free)
    struct announced_code announced = {
        .builder = builder, .process = builder_process(builder, pid_in_name(name), name)};
    struct code_sink sink = {announced_code_take, &announced};
    CLEANUP(perf_map_reader_free) struct perf_map_reader reader = {0};
    CLEANUP(text_lines_free) struct text_lines lines = {.source = source};
    for (char *line; !builder->error && (line = text_lines_next(&lines));) {
        if (text_is_comment(line))
            continue;
        perf_map_feed(&reader, line, strlen(line), &sink);
        perf_map_feed(&reader, "\n", 1, &sink);
        if (reader.bad_lines > lines.skipped)
            text_lines_skip(&lines, "it is no possible address, size and name");
    }
    AUTO_FREE char *skipped = text_lines_describe_skipped(&lines);
    if (skipped)
        builder_warn(builder, skipped, "Write ADDRESS SIZE NAME, the numbers in hexadecimal.");
    return NULL;
}

const struct importer bare_perf_map_importer = {true, recognise, read_map};
