#include "record/activity_paths.h"

/* The names are the program's to choose, and the memory is ours. */
#define FUNCTION_LIMIT 500000

struct known_path {
    struct known_path *parent;
    uint32_t function;
    uint32_t line;
    uint32_t flags;
    uint32_t segment;
    uint32_t stack; /* in that segment, or 0 */
};

static bool is_free(const struct map *map, uint32_t number)
{
    return number && number < ACTIVITY_NUMBER_LIMIT && !map_get(map, number);
}

static const char *keep_text(struct activity_paths *paths, const char *text)
{
    return *text ? arena_copy_text(&paths->arena, text) : NULL;
}

bool activity_paths_add_function(struct activity_paths *paths, uint32_t number,
                                 const struct source_function *function)
{
    if (!is_free(&paths->functions, number) || !*function->name ||
        paths->functions.count >= FUNCTION_LIMIT)
        return false;
    struct source_function *kept = arena_allocate(&paths->arena, sizeof *kept);
    *kept = *function;
    kept->name = keep_text(paths, function->name);
    kept->signature = keep_text(paths, function->signature);
    kept->module = keep_text(paths, function->module);
    kept->file = keep_text(paths, function->file);
    map_put_pointer(&paths->functions, number, kept);
    return true;
}

bool activity_paths_add(struct activity_paths *paths, const struct channel_path *path)
{
    if (!is_free(&paths->paths, path->number) || !map_get(&paths->functions, path->function))
        return false;
    struct known_path *parent = map_get_pointer(&paths->paths, path->parent);
    uint32_t own_flags = path->parent ? SAMPLE_TRUNCATED : 0;
    struct known_path *known = arena_allocate(&paths->arena, sizeof *known);
    *known = (struct known_path){.parent = parent,
                                 .function = path->function,
                                 .line = path->line,
                                 .flags = parent ? parent->flags : own_flags};
    map_put_pointer(&paths->paths, path->number, known);
    return true;
}

static uint32_t locate(struct activity_paths *paths, struct journal *journal,
                       const struct known_path *path)
{
    uint64_t key = map_pair(path->function, path->line);
    uint32_t id = map_get(&paths->locations, key);
    if (id)
        return id;
    const struct source_function *function = map_get_pointer(&paths->functions, path->function);
    struct scope scope = {catalog_function(&journal->catalog, function, 0), path->line, NULL};
    struct location_record record = {.id = journal_new_location(journal),
                                     .tier = function->flags & FUNCTION_MANAGED ? TIER_JIT
                                                                                : TIER_NATIVE,
                                     .scopes = {&scope, 1}};
    journal_add(journal, &(struct record){RECORD_LOCATION, .location = record});
    map_put(&paths->locations, key, record.id);
    return record.id;
}

static bool is_written(const struct known_path *path, const struct journal *journal)
{
    return path->stack && path->segment == journal->segment;
}

/* Writes the frames that the journal lacks, from the outermost inwards. */
static void write_stack(struct activity_paths *paths, struct journal *journal,
                        struct known_path *innermost)
{
    VECTOR(struct known_path *) missing = {0};
    struct known_path *path = innermost;
    for (; path && !is_written(path, journal); path = path->parent)
        vector_push(&missing, path);
    uint32_t stack = path ? path->stack : 0;
    while (missing.count) {
        path = missing.items[--missing.count];
        path->stack = stack = journal_extend_stack(journal, stack, locate(paths, journal, path));
        path->segment = journal->segment;
    }
    vector_free(&missing);
}

struct activity_stack activity_paths_stack(struct activity_paths *paths, struct journal *journal,
                                           uint32_t number)
{
    struct known_path *path = map_get_pointer(&paths->paths, number);
    if (!path)
        return (struct activity_stack){.flags = SAMPLE_TRUNCATED};
    if (paths->segment != journal->segment)
        map_free(&paths->locations);
    paths->segment = journal->segment;
    if (!is_written(path, journal))
        write_stack(paths, journal, path);
    return (struct activity_stack){path->stack, path->flags};
}

void activity_paths_free(struct activity_paths *paths)
{
    map_free(&paths->functions);
    map_free(&paths->paths);
    map_free(&paths->locations);
    arena_free(&paths->arena);
}
