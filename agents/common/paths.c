#include "common/paths.h"

/* 0 past the limit. Threads that race for one entry each take a number, and one goes unused. */
static uint32_t take_number(_Atomic uint32_t *count)
{
    if (atomic_load(count) >= ACTIVITY_NUMBER_LIMIT)
        return 0;
    uint32_t number = atomic_fetch_add(count, 1) + 1;
    return number < ACTIVITY_NUMBER_LIMIT ? number : 0;
}

static uint32_t function_of(struct paths *paths, void *context, uint64_t method)
{
    uint32_t number = pair_table_find(&paths->functions, method, 0);
    if (number)
        return number;
    number = take_number(&paths->function_count);
    if (!number)
        return 0;
    struct sender_function function = {0};
    paths->describe(context, method, &function);
    bool is_sent = sender_function(paths->sender, number, &function);
    if (paths->release)
        paths->release(context, &function);
    return is_sent ? pair_table_add(&paths->functions, method, 0, number) : 0;
}

uint32_t paths_extend(struct paths *paths, void *context, uint32_t parent, uint64_t method,
                      uint32_t position)
{
    uint64_t place = (uint64_t)parent << 32 | position;
    uint32_t number = pair_table_find(&paths->paths, method, place);
    if (number)
        return number;
    struct channel_path path = {.parent = parent, .function = function_of(paths, context, method)};
    path.number = path.function ? take_number(&paths->path_count) : 0;
    if (!path.number)
        return ACTIVITY_PATH_TRUNCATED;
    path.line = paths->line_of(context, method, position);
    if (sender_path(paths->sender, &path))
        number = pair_table_add(&paths->paths, method, place, path.number);
    return number ? number : ACTIVITY_PATH_TRUNCATED;
}
