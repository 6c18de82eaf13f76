#include "runtime/hotspot/kotlin_lines.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/vector.h"

/* `count` lines from `first` on are code that was inlined at `call_line`. */
struct inlined_lines {
    uint32_t first, count, call_line;
};

/* These take NULL, and give it if the text is not as expected. */
static const char *after_next(const char *text, const char *mark)
{
    const char *found = text ? strstr(text, mark) : NULL;
    return found ? found + strlen(mark) : NULL;
}

static const char *after_number(const char *text, const char *lead, uint32_t *number)
{
    const char *digits = text ? text_after(text, lead) : NULL;
    size_t count = digits ? strspn(digits, "0123456789") : 0;
    if (!count)
        return NULL;
    *number = strtoul(digits, NULL, 10);
    return digits + count;
}

/* Each file is "+ NUMBER NAME\nCLASS\n". `own` starts at the space before a name. */
static uint32_t find_file(const char *files, const char *own, size_t length)
{
    for (uint32_t number; (files = after_number(files, "+ ", &number));) {
        if (strncmp(files, own, length) == 0)
            return number;
        files = after_next(after_next(files, "\n"), "\n");
    }
    return 0;
}

/* Each row is "CALL_LINE#FILE:FIRST\n" or "CALL_LINE#FILE:FIRST,COUNT\n". */
static bool read_row(const char *row, uint32_t *file, struct inlined_lines *inlined)
{
    row = after_number(row, "", &inlined->call_line);
    row = after_number(after_number(row, "#", file), ":", &inlined->first);
    inlined->count = 1;
    if (row && *row == ',')
        row = after_number(row, ",", &inlined->count);
    return row && *row == '\n';
}

static int compare_first(const void *a, const void *b)
{
    return COMPARE(((const struct inlined_lines *)a)->first,
                   ((const struct inlined_lines *)b)->first);
}

static int compare_line_with(const void *key, const void *item)
{
    uint32_t line = *(const uint32_t *)key;
    const struct inlined_lines *inlined = item;
    return line < inlined->first ? -1 : line - inlined->first >= inlined->count;
}

void kotlin_map_apply(const char *map, struct code_line *lines, size_t count)
{
    /* The first stratum starts with the class's own file, and with how many lines that has. */
    const char *own = after_next(map, "\n*S Kotlin\n*F\n+ 1");
    const char *own_end = after_next(after_next(own, "\n"), "\n");
    uint32_t own_lines;
    if (!after_number(after_next(own, "\n*L\n"), "1#1,", &own_lines))
        return;

    const char *files = after_next(own_end, "\n*S KotlinDebug\n*F\n");
    uint32_t own_file = find_file(files, own, own_end - own);
    VECTOR(struct inlined_lines) calls = {0};
    for (const char *row = after_next(files, "\n*L\n"); row; row = after_next(row, "\n")) {
        uint32_t file;
        struct inlined_lines inlined;
        if (read_row(row, &file, &inlined) && file == own_file && inlined.call_line <= own_lines)
            vector_push(&calls, inlined);
    }
    vector_sort(&calls, compare_first);

    for (size_t i = 0; i < count; i++) {
        struct code_line *entry = &lines[i];
        if (entry->line <= own_lines)
            continue;
        const struct inlined_lines *call =
            calls.count
                ? bsearch(&entry->line, calls.items, calls.count, sizeof *call, compare_line_with)
                : NULL;
        entry->line = call ? call->call_line : 0;
    }
    vector_free(&calls);
}
