#include "import/pprof.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "import/pprof_tables.h"

/* Field numbers. */
enum {
    TYPE_NAME = 1,
    TYPE_UNIT,
    TYPE_FIELDS
};
enum {
    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUES,
    SAMPLE_LABEL
};
enum {
    LABEL_KEY = 1,
    LABEL_TEXT,
    LABEL_NUMBER,
    LABEL_FIELDS
};

#define COLUMN_LIMIT 64
#define FIELDS_TO_JUDGE 4

struct pprof {
    struct pprof_tables tables;
    VECTOR(uint32_t) events; /* of each column */
    uint64_t negative;
    /* Of the sample in hand. */
    VECTOR(uint64_t) locations;
    VECTOR(uint64_t) values;
    VECTOR(char *) labels;
    struct buffer tags;
};

/* Every profile has such bytes, in its small numbers and its first, empty string. */
static bool has_binary_bytes(struct cursor head)
{
    for (size_t i = 0; i < head.left; i++) {
        if (head.at[i] < '\t')
            return true;
    }
    return false;
}

/* It has no magic number, and text can pass for its fields: `php;php_execute_script` does. */
static bool recognise(struct cursor head)
{
    if (!has_binary_bytes(head))
        return false;
    struct protobuf_field field;
    size_t count = 0;
    for (; count < FIELDS_TO_JUDGE && protobuf_next(&head, &field); count++) {
        uint64_t numbers[1];
        bool is_message = field.number < PPROF_STRING;
        if (field.number >= PPROF_FIELD_LIMIT ||
            (field.wire != PROTOBUF_BYTES && field.wire != PROTOBUF_VARINT) ||
            (field.number <= PPROF_STRING && field.wire != PROTOBUF_BYTES) ||
            (is_message && !protobuf_read_numbers(field.bytes, numbers, COUNT_OF(numbers))))
            return false;
    }
    return count == FIELDS_TO_JUDGE || (count > 1 && !head.failed);
}

static void add_column(struct pprof *pprof, struct cursor message)
{
    struct pprof_tables *tables = &pprof->tables;
    uint64_t fields[TYPE_FIELDS];
    if (!protobuf_read_numbers(message, fields, COUNT_OF(fields)) ||
        pprof->events.count == COLUMN_LIMIT) {
        pprof_tables_fail(tables, message.at, "the kinds of value are damaged, or too many");
        return;
    }
    const char *name = pprof_tables_string(tables, fields[TYPE_NAME], message.at);
    const char *unit = pprof_tables_string(tables, fields[TYPE_UNIT], message.at);
    bool is_count = !*unit || strcmp(unit, "count") == 0;
    bool is_taken = interner_find(&tables->builder->events, name, strlen(name));
    AUTO_FREE char *numbered = text_format("%s#%zu", name, pprof->events.count + 1);
    struct event_record event = {0, is_taken || !*name ? numbered : name,
                                 is_count ? "events" : unit, 1, is_count ? 0 : EVENT_IS_AMOUNT};
    vector_push(&pprof->events, builder_event(tables->builder, &event));
}

static void add_label(struct pprof *pprof, struct cursor message)
{
    uint64_t fields[LABEL_FIELDS];
    if (!protobuf_read_numbers(message, fields, COUNT_OF(fields)))
        pprof_tables_fail(&pprof->tables, message.at, "a label is damaged");
    const char *key = pprof_tables_string(&pprof->tables, fields[LABEL_KEY], message.at);
    char *label =
        fields[LABEL_TEXT]
            ? text_format("%s=%s", key,
                          pprof_tables_string(&pprof->tables, fields[LABEL_TEXT], message.at))
            : text_format("%s=%" PRId64, key, (int64_t)fields[LABEL_NUMBER]);
    for (char *end = label; (end = strchr(end, '\n'));)
        *end = ' ';
    vector_push(&pprof->labels, label);
}

static int compare_labels(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static const char *join_labels(struct pprof *pprof)
{
    vector_sort(&pprof->labels, compare_labels);
    pprof->tags.size = 0;
    vector_each (label, &pprof->labels) {
        buffer_add_format(&pprof->tags, "%s%s", pprof->tags.size ? "\n" : "", *label);
        free(*label);
    }
    pprof->labels.count = 0;
    return buffer_text(&pprof->tags);
}

static bool read_fields(struct pprof *pprof, struct cursor message)
{
    pprof->locations.count = pprof->values.count = 0;
    for (struct protobuf_field field; protobuf_next(&message, &field);) {
        while (field.number == SAMPLE_LOCATIONS && field.bytes.left)
            vector_push(&pprof->locations, cursor_varint(&field.bytes));
        while (field.number == SAMPLE_VALUES && field.bytes.left)
            vector_push(&pprof->values, cursor_varint(&field.bytes));
        if (field.number == SAMPLE_LABEL)
            add_label(pprof, field.bytes);
        if (field.bytes.failed)
            return false;
    }
    return !message.failed && pprof->values.count == pprof->events.count;
}

static void add_sample(struct pprof *pprof, struct cursor message)
{
    struct pprof_tables *tables = &pprof->tables;
    if (!read_fields(pprof, message))
        pprof_tables_fail(tables, message.at, "a sample is damaged, or lacks a value");
    struct sample_record sample = {.thread = builder_thread(tables->builder, 0, 0, "all"),
                                   .tags = join_labels(pprof)};
    size_t depth = pprof->locations.count;
    if (depth > 1 && pprof_tables_is_truncation(tables, pprof->locations.items[depth - 1])) {
        sample.flags = SAMPLE_TRUNCATED;
        depth--;
    }
    while (depth && !tables->fault) {
        uint32_t location =
            pprof_tables_locate(tables, pprof->locations.items[--depth], message.at);
        sample.stack = builder_stack(tables->builder, sample.stack, location);
    }
    for (size_t i = 0; i < pprof->values.count && !tables->fault; i++) {
        int64_t value = (int64_t)pprof->values.items[i];
        pprof->negative += value < 0;
        sample.event = pprof->events.items[i];
        sample.repeats = (uint64_t)value - 1;
        if (value > 0)
            builder_add_sample(tables->builder, &sample);
    }
}

static void read_each(struct pprof *pprof, struct cursor profile, enum pprof_field number,
                      void (*take)(struct pprof *pprof, struct cursor message))
{
    for (struct protobuf_field field; !pprof->tables.fault && !pprof->tables.builder->error &&
                                      protobuf_next(&profile, &field);) {
        if (field.number == number)
            take(pprof, field.bytes);
    }
}

static void pprof_free(struct pprof *pprof)
{
    pprof_tables_free(&pprof->tables);
    vector_free(&pprof->events);
    vector_free(&pprof->locations);
    vector_free(&pprof->values);
    vector_free(&pprof->labels);
    buffer_free(&pprof->tags);
}

static struct error *read_pprof(struct source *source, struct builder *builder)
{
    struct cursor profile;
    TRY(source_peek_whole(source, &profile));
    CLEANUP(pprof_free) struct pprof pprof = {.tables.builder = builder};
    uint64_t fields[PPROF_DURATION + 1];
    protobuf_read_numbers(profile, fields, COUNT_OF(fields));
    builder->is_timeless = true;
    builder_run(builder, "pprof", NULL, 0, fields[PPROF_TIME]);
    pprof_tables_read(&pprof.tables, profile);
    read_each(&pprof, profile, PPROF_SAMPLE_TYPE, add_column);
    read_each(&pprof, profile, PPROF_SAMPLE, add_sample);
    builder_add(builder, &(struct record){RECORD_END, .end = {fields[PPROF_DURATION]}});
    if (!pprof.events.count)
        pprof_tables_fail(&pprof.tables, profile.at, "it names no kind of value");
    if (pprof.tables.fault)
        return error_with_fix(error_new("cannot read '%s' as pprof: at byte %td, %s", source->name,
                                        pprof.tables.fault - profile.at, pprof.tables.fault_cause),
                              "Check it with `go tool pprof -raw`.");
    AUTO_FREE char *cause = text_format("skipped %s negative values of '%s'",
                                        units_count(pprof.negative).text, source->name);
    if (pprof.negative)
        builder_warn(builder, cause, "Compare the two profiles with `jitsight diff` instead.");
    return NULL;
}

const struct importer pprof_importer = {false, recognise, read_pprof};
