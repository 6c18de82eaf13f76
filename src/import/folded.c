#include "import/folded.h"

#include <ctype.h>
#include <math.h>

#include "base/text.h"
#include "import/text_lines.h"
#include "profile/profile.h"

#define COLUMNS_MOST 2
#define SCALE_MOST 1000000000
#define DIGITS "0123456789"

struct row {
    uint32_t stack;
    uint32_t flags;
    double counts[COLUMNS_MOST];
};

struct folded {
    struct builder *builder;
    size_t columns;
    VECTOR(struct row) rows;
    bool has_fractions;
    double least;        /* of the counts above 0 */
    size_t with_numbers; /* rows whose last name ends in what could be a count */
};

/* The marks that flame graph tools put after a name. */
static const struct {
    const char *suffix;
    enum tier tier;
} marks[] = {
    {"_[k]", TIER_KERNEL},      {"_[j]", TIER_JIT},      {"_[i]", TIER_JIT},
    {"_[0]", TIER_INTERPRETER}, {"_[1]", TIER_BASELINE},
};

/* Takes the last word off the line if it is a count, and something stands before it. */
static bool take_count(char *line, double *count)
{
    char *word = line + strlen(line);
    while (word > line && !isblank((unsigned char)word[-1]))
        word--;
    char *end = word;
    *count = strspn(word, DIGITS ".eE+-") == strlen(word) && strchr(DIGITS ".", *word)
                 ? strtod(word, &end)
                 : 0;
    char *cut = word;
    while (cut > line && isblank((unsigned char)cut[-1]))
        cut--;
    if (end == word || *end || cut == line || *count >= (double)PROFILE_TOTAL_LIMIT)
        return false;
    *cut = '\0';
    return true;
}

/* Of two counts, each line has both. The last line of a long file's head may be cut. */
static size_t count_columns(struct cursor head)
{
    CLEANUP(buffer_free) struct buffer line = {0};
    size_t with[COLUMNS_MOST + 1] = {0};
    bool is_whole = head.left < IMPORT_HEAD_BYTES;
    while (text_head_next_line(&head, &line) && (head.left || is_whole)) {
        char *text = buffer_text(&line);
        size_t found = 0;
        for (double count; found < COLUMNS_MOST && take_count(text, &count);)
            found++;
        with[found]++;
    }
    if (with[0] > 2 * (with[1] + with[2]))
        return 0;
    /* One line that fills the whole head is a deep stack, if it is anything. */
    if (!with[1] && !with[2])
        return !is_whole && line.size && memchr(line.bytes, ';', line.size);
    return with[1] ? 1 : 2;
}

static bool recognise(struct cursor head)
{
    return !memchr(head.at, '\0', MIN(head.left, sizeof(uint64_t))) && count_columns(head);
}

/* Rust's arrays, as `[u8; 4]`, hold a semicolon that parts nothing. */
static char *end_of_frame(char *frame)
{
    char *end = strchrnul(frame, ';');
    while (end[0] && end[1] == ' ' && memchr(frame, '[', end - frame) &&
           end[1 + strcspn(end + 1, ";]")] == ']')
        end = strchrnul(end + 1, ';');
    return end;
}

/* The mark is cut off, as a function is one whatever its tier. */
static uint32_t locate(struct builder *builder, char *name)
{
    enum tier tier = TIER_UNKNOWN;
    for (size_t i = 0; i < COUNT_OF(marks) && tier == TIER_UNKNOWN; i++) {
        if (text_ends_with(name, marks[i].suffix)) {
            tier = marks[i].tier;
            name[strlen(name) - strlen(marks[i].suffix)] = '\0';
        }
    }
    bool is_managed = tier != TIER_UNKNOWN && tier != TIER_KERNEL;
    struct import_function function = {.name = *name ? name : UNKNOWN_NAME,
                                       .flags = is_managed ? FUNCTION_MANAGED : 0};
    return builder_frame(builder, &function, 0, tier);
}

static void read_stack(struct builder *builder, char *text, struct row *row)
{
    const char *rest = text_after(text, TRUNCATED_NAME ";");
    row->flags = rest ? SAMPLE_TRUNCATED : 0;
    for (char *frame = rest ? text + (rest - text) : text; frame && *frame && !builder->error;) {
        char *end = end_of_frame(frame);
        char *next = *end ? end + 1 : NULL;
        *end = '\0';
        row->stack = builder_stack(builder, row->stack, locate(builder, frame));
        frame = next;
    }
}

/* JavaScript's private methods start with '#', but have no blank after it. */
static bool is_comment(const char *line)
{
    if (line[0] != '#' || !(isalpha((unsigned char)line[1]) || line[1] == '_'))
        return text_is_comment(line);
    const char *after = line + strcspn(line, "; \t");
    bool is_count = *after && !after[1 + strspn(after + 1, DIGITS " ")];
    return *after != ';' && !text_starts_with(after, " (") && !is_count;
}

static void read_line(struct folded *folded, struct text_lines *lines, char *line)
{
    struct row row = {0};
    for (size_t i = folded->columns; i--;) {
        if (!take_count(line, &row.counts[i])) {
            text_lines_skip(lines, folded->columns == 1 ? "it does not end in a count"
                                                        : "it does not end in two counts");
            return;
        }
    }
    for (size_t i = 0; i < folded->columns; i++) {
        folded->has_fractions |= row.counts[i] != floor(row.counts[i]);
        folded->least = row.counts[i] > 0 ? MIN(folded->least, row.counts[i]) : folded->least;
    }
    const char *last = strrchr(line, ' ');
    folded->with_numbers += last && !last[1 + strspn(last + 1, DIGITS)];
    read_stack(folded->builder, line + strspn(line, " \t"), &row);
    vector_push(&folded->rows, row);
}

/* One damaged line is enough to make two columns pass for one. */
static void warn_of_numbers(const struct folded *folded, const char *name)
{
    if (folded->columns > 1 || 2 * folded->with_numbers <= folded->rows.count)
        return;
    AUTO_FREE char *cause = text_format("most lines of '%s' end in two numbers, but not all, so "
                                        "the first is read as part of a name",
                                        name);
    builder_warn(folded->builder, cause, "For a difference, give every line two counts.");
}

/* Samples are whole, and no stack may round to none. */
static uint64_t choose_scale(const struct folded *folded, const char *name)
{
    uint64_t scale = 1;
    while (folded->least * (double)scale < 1 && scale < SCALE_MOST)
        scale *= 10;
    AUTO_FREE char *scaled = scale > 1
                                 ? text_format("multiplied by %llu and ", (unsigned long long)scale)
                                 : text_copy("");
    AUTO_FREE char *cause =
        text_format("the counts of '%s' have fractions, and are %srounded", name, scaled);
    if (folded->has_fractions)
        builder_warn(folded->builder, cause,
                     "None is needed: the total is kept, to within a half.");
    return scale;
}

/* What one row loses to rounding, the next one gains. */
static void write_column(const struct folded *folded, size_t column, uint64_t scale)
{
    struct builder *builder = folded->builder;
    const char *name = folded->columns == 1 ? "samples" : column ? FOLDED_AFTER : FOLDED_BEFORE;
    uint32_t event = builder_event(builder, &(struct event_record){0, name, "events", 1, 0});
    double carried = 0;
    vector_each (row, &folded->rows) {
        double exact =
            MIN(row->counts[column] * (double)scale + carried, (double)PROFILE_TOTAL_LIMIT);
        double count = row->counts[column] > 0 ? floor(exact + 0.5) : 0;
        carried = exact - count;
        struct sample_record sample = {.thread = builder_thread(builder, 0, 0, "all"),
                                       .stack = row->stack,
                                       .event = event,
                                       .flags = row->flags,
                                       .repeats = (uint64_t)count - 1};
        if (count > 0)
            builder_add_sample(builder, &sample);
    }
}

static struct error *read_folded(struct source *source, struct builder *builder)
{
    struct folded folded = {.builder = builder,
                            .columns = count_columns(source_peek(source, IMPORT_HEAD_BYTES)),
                            .least = 1};
    CLEANUP(text_lines_free) struct text_lines lines = {.source = source};
    builder->is_timeless = true;
    builder_run(builder, "folded stacks", NULL, 0, 0);
    for (char *line; !builder->error && (line = text_lines_next(&lines));) {
        if (*line && !is_comment(line))
            read_line(&folded, &lines, line);
    }
    AUTO_FREE char *skipped = text_lines_describe_skipped(&lines);
    if (skipped)
        builder_warn(builder, skipped, "End each stack with a space and a number.");
    warn_of_numbers(&folded, source->name);
    uint64_t scale = choose_scale(&folded, source->name);
    for (size_t i = 0; i < folded.columns; i++)
        write_column(&folded, i, scale);
    vector_free(&folded.rows);
    return NULL;
}

const struct importer folded_importer = {true, recognise, read_folded};
