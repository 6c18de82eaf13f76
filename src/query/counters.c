#include "query/counters.h"

#include <string.h>

struct place {
    const struct profile_reading *reading;
};

static int compare_counters(const struct profile_reading *a, const struct profile_reading *b)
{
    if (a->process != b->process)
        return COMPARE(a->process, b->process);
    if (a->name != b->name)
        return strcmp(a->name, b->name);
    return a->unit != b->unit ? strcmp(a->unit, b->unit) : 0;
}

static int compare_places(const void *left, const void *right)
{
    const struct profile_reading *a = ((const struct place *)left)->reading;
    const struct profile_reading *b = ((const struct place *)right)->reading;
    int by_counter = compare_counters(a, b);
    if (by_counter)
        return by_counter;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a, b);
}

static uint64_t chosen_time(const struct selection *selection, uint64_t start, uint64_t end)
{
    return end > start ? choice_count_times(&selection->choice, start, 1, end - start) : 0;
}

static void add_counter(const struct selection *selection, const struct place *places, size_t count,
                        struct counters *counters)
{
    const struct profile_reading *first = places[0].reading;
    struct counter counter = {.process = &selection->profile->processes.items[first->process],
                              .name = first->name,
                              .unit = first->unit,
                              .minimum = INT64_MAX,
                              .maximum = INT64_MIN};
    double area = 0;
    uint64_t time = 0;
    for (size_t i = 0; i < count; i++) {
        const struct profile_reading *reading = places[i].reading;
        uint64_t end = i + 1 < count ? places[i + 1].reading->time : counter.process->end;
        uint64_t held = chosen_time(selection, reading->time, end);
        if (!held && !query_covers_time(selection->query, reading->time))
            continue;
        /* Each segment of a recording says the value again. */
        if (!counter.series.count || vector_last(&counter.series).time != reading->time ||
            vector_last(&counter.series).value != reading->value)
            vector_push(&counter.series, (struct counter_point){reading->time, reading->value});
        counter.minimum = MIN(counter.minimum, reading->value);
        counter.maximum = MAX(counter.maximum, reading->value);
        area += (double)reading->value * (double)held;
        time += held;
    }
    if (!counter.series.count)
        return;
    counter.mean = time ? area / (double)time : (double)vector_last(&counter.series).value;
    vector_push(&counters->all, counter);
}

/* `name` is NULL for all. */
static void gather(const struct selection *selection, const char *name, struct counters *counters)
{
    *counters = (struct counters){0};
    VECTOR(struct place) places = {0};
    vector_each (reading, &selection->profile->readings) {
        if (name ? selection->choice.owners[reading->process] && strcmp(reading->name, name) == 0
                 : selection->choice.processes[reading->process])
            vector_push(&places, (struct place){reading});
    }
    vector_sort(&places, compare_places);
    for (size_t start = 0, end = 1; start < places.count; start = end++) {
        while (end < places.count &&
               compare_counters(places.items[start].reading, places.items[end].reading) == 0)
            end++;
        add_counter(selection, &places.items[start], end - start, counters);
    }
    vector_free(&places);
}

void counters_make(const struct selection *selection, struct counters *counters)
{
    gather(selection, NULL, counters);
}

static int largest_first(const void *left, const void *right)
{
    const struct counter *a = left;
    const struct counter *b = right;
    return a->maximum != b->maximum ? COMPARE(b->maximum, a->maximum)
                                    : COMPARE(a->process, b->process);
}

void counters_make_named(const struct selection *selection, const char *name,
                         struct counters *counters)
{
    gather(selection, name, counters);
    vector_sort(&counters->all, largest_first);
}

bool counter_is_built_in(const struct counter *counter)
{
    static const char *const names[] = {COUNTER_RESIDENT, COUNTER_HEAP_USED, COUNTER_HEAP_SIZE,
                                        COUNTER_MALLOC};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(counter->name, names[i]) == 0)
            return true;
    }
    return false;
}

void counters_free(struct counters *counters)
{
    vector_each (counter, &counters->all)
        vector_free(&counter->series);
    vector_free(&counters->all);
}
