#include "record/roster.h"

#include <string.h>
#include <xxhash.h>

#include "base/alloc.h"
#include "base/vector.h"
#include "trace/schema.h"

/* Their names are the program's to choose. */
#define COUNTER_LIMIT 4096

static const char **text_at(struct record *record, const struct field *field)
{
    return field->kind == FIELD_TEXT ? (const char **)((char *)record + field->offset) : NULL;
}

/* The texts follow the record, in the same allocation. */
static struct record *copy_record(struct record record)
{
    const struct field *fields = schema_find(record.type)->fields;
    size_t size = sizeof record;
    for (const struct field *field = fields; field->name; field++) {
        const char **text = text_at(&record, field);
        size += text && *text ? strlen(*text) + 1 : 0;
    }
    struct record *copy = allocate(size);
    *copy = record;
    char *room = (char *)(copy + 1);
    for (const struct field *field = fields; field->name; field++) {
        const char **text = text_at(copy, field);
        if (text && *text) {
            size_t length = strlen(*text) + 1;
            *text = memcpy(room, *text, length);
            room += length;
        }
    }
    return copy;
}

static void put(struct map *list, uint64_t key, const struct record *record)
{
    free(map_get_pointer(list, key));
    map_put_pointer(list, key, copy_record(*record));
}

static uint64_t named_key(uint64_t process, const char *name)
{
    return XXH64(name, name ? strlen(name) : 0, process);
}

static void put_counter(struct map *list, const struct record *record)
{
    uint64_t key = named_key(record->counter.process, record->counter.name);
    if (list->count < COUNTER_LIMIT || map_get(list, key))
        put(list, key, record);
}

void roster_keep(struct roster *roster, const struct record *record)
{
    struct map *lists = roster->lists;
    switch (record->type) {
    case RECORD_EVENT:
        put(&lists[ROSTER_EVENTS], record->event.id, record);
        break;
    case RECORD_PROCESS:
        put(&lists[ROSTER_PROCESSES], record->process.id, record);
        break;
    case RECORD_RUNTIME:
        put(&lists[ROSTER_RUNTIMES], named_key(record->runtime.process, record->runtime.name),
            record);
        break;
    case RECORD_THREAD:
        put(&lists[ROSTER_THREADS], record->thread.id, record);
        break;
    case RECORD_COVERAGE:
        put(&lists[ROSTER_COVERAGES], map_pair(record->coverage.process, record->coverage.kind),
            record);
        break;
    case RECORD_COUNTER:
        put_counter(&lists[ROSTER_COUNTERS], record);
        break;
    default:
        break;
    }
}

static bool has_its_process(const void *context, const struct record *record)
{
    if (record->type == RECORD_COVERAGE)
        return map_get(context, record->coverage.process);
    return map_get(context, record->type == RECORD_RUNTIME ? record->runtime.process
                                                           : record->counter.process);
}

static void prune(struct map *list, bool (*lives)(const void *, const struct record *),
                  const void *context)
{
    VECTOR(struct map_entry) dead = {0};
    map_each (entry, list) {
        if (!lives(context, entry->pointer))
            vector_push(&dead, *entry);
    }
    vector_each (entry, &dead) {
        map_remove(list, entry->key);
        free(entry->pointer);
    }
    vector_free(&dead);
}

void roster_prune(struct roster *roster,
                  bool (*lives)(const void *context, const struct record *record),
                  const void *context)
{
    struct map *lists = roster->lists;
    prune(&lists[ROSTER_PROCESSES], lives, context);
    prune(&lists[ROSTER_THREADS], lives, context);
    prune(&lists[ROSTER_RUNTIMES], has_its_process, &lists[ROSTER_PROCESSES]);
    prune(&lists[ROSTER_COUNTERS], has_its_process, &lists[ROSTER_PROCESSES]);
    prune(&lists[ROSTER_COVERAGES], has_its_process, &lists[ROSTER_PROCESSES]);
}

static int compare_keys(const void *a, const void *b)
{
    return COMPARE(((const struct map_entry *)a)->key, ((const struct map_entry *)b)->key);
}

/* In order of ids, so that a parent comes before its child. */
void roster_restate(const struct roster *roster, struct batch *batch)
{
    VECTOR(struct map_entry) entries = {0};
    for (size_t i = 0; i < ROSTER_LIST_COUNT; i++) {
        entries.count = 0;
        map_each (entry, &roster->lists[i])
            vector_push(&entries, *entry);
        vector_sort(&entries, compare_keys);
        vector_each (entry, &entries)
            batch_add(batch, entry->pointer);
    }
    vector_free(&entries);
}

void roster_free(struct roster *roster)
{
    for (size_t i = 0; i < ROSTER_LIST_COUNT; i++) {
        map_each (entry, &roster->lists[i])
            free(entry->pointer);
        map_free(&roster->lists[i]);
    }
}
