/* Markers, of which some are the collector's pauses; and counters. */
#include "import/gecko/reading.h"

enum phase {
    PHASE_INSTANT,
    PHASE_INTERVAL,
    PHASE_START,
    PHASE_END
};

/* Of the schemas and of their fields: real profiles have about a hundred, and a dozen. */
#define SCHEMA_LIMIT 1024
#define FIELD_LIMIT 32

struct marker {
    const char *name;
    const char *category;
    const struct json_value *data;
    uint64_t start;
    uint64_t end;
    size_t outer; /* while it awaits its end: the one before with its name, from 1; or 0 */
};

struct marking {
    struct gecko_reading *reading;
    const struct gecko_thread *thread;
    struct interner types;
    VECTOR(const struct json_value *) fields; /* in the order of the types */
    VECTOR(struct marker) markers;
    struct map open; /* by the index of a name: a marker, from 1 */
    struct buffer text;
};

static void read_schemas(struct marking *marking)
{
    json_each (schema, json_get(marking->reading->meta, "markerSchema")) {
        const char *type = json_to_text(json_get(schema, "name"));
        if (marking->fields.count == SCHEMA_LIMIT)
            break;
        if (interner_add_text(&marking->types, type) > marking->fields.count)
            vector_push(&marking->fields, json_get(schema, "data"));
    }
}

/* The fields that are texts, of those that the schema of its type shows. */
static const char *describe(struct marking *marking, const struct json_value *data)
{
    const char *type = json_to_text(json_get(data, "type"));
    uint32_t number = interner_find(&marking->types, type, strlen(type));
    size_t seen = 0;
    marking->text.size = 0;
    json_each (field, number ? marking->fields.items[number - 1] : NULL) {
        if (seen++ == FIELD_LIMIT)
            break;
        const struct json_value *value = json_get(data, json_to_text(json_get(field, "key")));
        bool is_index = strcmp(json_to_text(json_get(field, "format")), "unique-string") == 0;
        const char *text =
            is_index ? gecko_text_at(&marking->thread->strings, value) : json_to_text(value);
        if (*text)
            buffer_add_format(&marking->text, "%s%s", marking->text.size ? ", " : "", text);
    }
    return buffer_text(&marking->text);
}

/* A major collection is no pause: its slices are. */
static bool add_pause(const struct marking *marking, const struct marker *marker, const char *type)
{
    bool is_minor = strcmp(type, "GCMinor") == 0;
    if (!is_minor && strcmp(type, "GCSlice") != 0)
        return false;
    const struct json_value *details = json_get(marker->data, is_minor ? "nursery" : "timings");
    struct activity_record pause = {.time = marker->start,
                                    .process = marking->thread->process,
                                    .thread = marking->thread->id,
                                    .kind = ACTIVITY_GC,
                                    .name = is_minor ? "minor" : "major slice",
                                    .detail = json_to_text(json_get(details, "reason")),
                                    .count = 1,
                                    .duration = marker->end - marker->start};
    builder_add(marking->reading->builder, &(struct record){RECORD_ACTIVITY, .activity = pause});
    return true;
}

static void add_marker(struct marking *marking, const struct marker *marker)
{
    const char *type = json_to_text(json_get(marker->data, "type"));
    if (add_pause(marking, marker, type))
        return;
    struct marker_record record = {.time = marker->start,
                                   .thread = marking->thread->id,
                                   .name = marker->name,
                                   .category = marker->category,
                                   .text = describe(marking, marker->data),
                                   .duration = marker->end - marker->start,
                                   .tags = ""};
    if (strcmp(type, "UserTiming") == 0) {
        record.name = json_to_text(json_get(marker->data, "name"));
        record.category = type;
        record.text = "";
    }
    builder_add(marking->reading->builder, &(struct record){RECORD_MARKER, .marker = record});
}

/* A start or an end whose other half is missing is an instant. */
static void take_row(struct marking *marking, struct marker marker, size_t name, size_t phase)
{
    size_t open = map_get(&marking->open, name);
    if (phase == PHASE_END && open) {
        struct marker *started = &marking->markers.items[open - 1];
        started->end = MAX(started->start, marker.end);
        if (started->outer)
            map_put(&marking->open, name, started->outer);
        else
            map_remove(&marking->open, name);
        return;
    }
    if (phase == PHASE_END)
        marker.start = marker.end;
    if (phase != PHASE_INTERVAL || marker.end < marker.start)
        marker.end = marker.start;
    marker.outer = open;
    vector_push(&marking->markers, marker);
    if (phase == PHASE_START)
        map_put(&marking->open, name, marking->markers.count);
}

static void read_rows(struct marking *marking, const struct json_value *table)
{
    const struct gecko_reading *reading = marking->reading;
    GECKO_COLUMN names = gecko_column_of(table, "name");
    GECKO_COLUMN starts = gecko_column_of(table, "startTime");
    GECKO_COLUMN ends = gecko_column_of(table, "endTime");
    GECKO_COLUMN phases = gecko_column_of(table, "phase");
    GECKO_COLUMN categories = gecko_column_of(table, "category");
    GECKO_COLUMN data = gecko_column_of(table, "data");
    for (size_t i = 0; i < names.cells.count; i++) {
        const struct json_value *category = gecko_category(reading, gecko_cell(&categories, i));
        struct marker marker = {.name =
                                    gecko_text_at(&marking->thread->strings, gecko_cell(&names, i)),
                                .category = json_to_text(json_get(category, "name")),
                                .data = gecko_cell(&data, i),
                                .start = gecko_time(reading, gecko_cell(&starts, i)),
                                .end = gecko_time(reading, gecko_cell(&ends, i))};
        take_row(marking, marker, gecko_index(gecko_cell(&names, i)),
                 gecko_index(gecko_cell(&phases, i)));
    }
}

void gecko_read_markers(struct gecko_reading *reading, const struct gecko_thread *thread)
{
    struct marking marking = {.reading = reading, .thread = thread};
    read_schemas(&marking);
    read_rows(&marking, json_get(thread->json, "markers"));
    vector_each (marker, &marking.markers)
        add_marker(&marking, marker);
    interner_free(&marking.types);
    vector_free(&marking.fields);
    vector_free(&marking.markers);
    map_free(&marking.open);
    buffer_free(&marking.text);
}

static const char *find_unit(const struct json_value *counter)
{
    static const char *const units[][2] = {
        {"Memory", "bytes"}, {"Bandwidth", "bytes"}, {"power", "pWh"}, {"CPU", "nanoseconds"}};
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strcmp(json_to_text(json_get(counter, "category")), units[i][0]) == 0)
            return units[i][1];
    }
    return json_to_text(json_get(counter, "unit"));
}

/* The file has the changes; our counters have the values. */
void gecko_read_counter(struct gecko_reading *reading, const struct json_value *counter,
                        uint32_t process)
{
    const struct json_value *group = json_at(json_get(counter, "sample_groups"), 0);
    const struct json_value *table = json_get(group ? group : counter, "samples");
    GECKO_COLUMN times = gecko_column_of(table, "time");
    GECKO_COLUMN changes = gecko_column_of(table, "count");
    struct counter_record record = {.process = process,
                                    .name = json_to_text(json_get(counter, "name")),
                                    .unit = find_unit(counter)};
    for (size_t i = 0; i < times.cells.count; i++) {
        const struct json_value *cell = gecko_cell(&changes, i);
        uint64_t change = json_to_count(cell, 1) - json_to_count(cell, -1);
        record.time = gecko_time(reading, gecko_cell(&times, i));
        record.value += change;
        if (change || !i)
            builder_add(reading->builder, &(struct record){RECORD_COUNTER, .counter = record});
    }
}
