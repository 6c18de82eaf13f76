/* Mono's counters. Most readings are differences, and two threads write them, so order matters. */
#include <math.h>

#include "import/mlpd/log.h"

#define UNIT_SHIFT 24
#define TICK_NS 100
#define MICROSECOND_NS 1000
#define PERCENT 100
#define LARGEST_DOUBLE 1e18

enum unit {
    UNIT_BYTES = 1,
    UNIT_TICKS = 2,
    UNIT_FRACTION = 4
};

struct scale {
    const char *unit;
    uint64_t factor;
};

static void note_name(struct mlpd_log *log, const struct mlpd_counter *counter)
{
    const char *plain = strcmp(counter->name, "Working Set") ? counter->name : "resident memory";
    AUTO_FREE char *name = counter->category
                               ? text_format("%s/%s", counter->category, counter->name)
                               : text_copy(plain);
    history_add(&log->counters.descriptions,
                (struct history_entry){counter->index, 0, interner_add_text(&log->texts, name),
                                       counter->unit >> UNIT_SHIFT});
    if (counter->category)
        map_put(&log->counters.absolute, counter->index, true);
}

void mlpd_counters_note(struct mlpd_log *log, const struct mlpd_event *event)
{
    vector_each (counter, &event->counters) {
        if (event->kind == MLPD_COUNTER_NAMES)
            note_name(log, counter);
        else if (counter->type != COUNTER_STRING)
            history_add(
                &log->counters.readings,
                (struct history_entry){counter->index, event->time, counter->value, counter->type});
    }
}

static struct scale find_scale(uint64_t type, uint64_t unit)
{
    if (type == COUNTER_MICROSECONDS)
        return (struct scale){"nanoseconds", MICROSECOND_NS};
    if (unit == UNIT_TICKS)
        return (struct scale){"nanoseconds", TICK_NS};
    if (unit == UNIT_FRACTION || type == COUNTER_DOUBLE)
        return (struct scale){"hundredths", PERCENT};
    return (struct scale){unit == UNIT_BYTES ? "bytes" : "", 1};
}

static uint64_t scale_value(uint64_t type, uint64_t value, uint64_t factor)
{
    if (type == COUNTER_INT)
        return (uint64_t)(int32_t)value * factor;
    if (type != COUNTER_DOUBLE)
        return (type == COUNTER_UINT ? (uint32_t)value : value) * factor;
    double real;
    memcpy(&real, &value, sizeof real);
    real *= (double)factor;
    return fabs(real) < LARGEST_DOUBLE ? llround(real) : 0;
}

/* Most of the hundreds of counters stay at zero: each starts when it first moves. */
void mlpd_counters_settle(struct mlpd_log *log)
{
    struct mlpd_counters *counters = &log->counters;
    history_sort(&counters->descriptions);
    history_sort(&counters->readings);
    uint64_t index = 0;
    uint64_t value = 0;
    vector_each (reading, &counters->readings.entries) {
        uint64_t last = reading->key == index ? value : 0;
        index = reading->key;
        bool is_absolute = reading->detail == COUNTER_DOUBLE || map_get(&counters->absolute, index);
        value = reading->value + (is_absolute ? 0 : last);
        const struct history_entry *description = history_at(&counters->descriptions, index, 0);
        if (!description || value == last)
            continue;
        struct scale scale = find_scale(reading->detail, description->detail);
        mlpd_add_counter(log, (struct counter_record){
                                  .time = reading->time,
                                  .name = interner_text(&log->texts, description->value),
                                  .unit = scale.unit,
                                  .value = scale_value(reading->detail, value, scale.factor),
                              });
    }
}

void mlpd_counters_free(struct mlpd_counters *counters)
{
    history_free(&counters->descriptions);
    history_free(&counters->readings);
    map_free(&counters->absolute);
}
