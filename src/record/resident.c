#include "record/resident.h"

#include "base/clock.h"

#define TIME_BETWEEN_LOOKS (100 * MILLISECOND)

static bool is_due(const struct subject *subject, uint64_t time)
{
    return !subject->resident_time ||
           (time >= subject->resident_time + TIME_BETWEEN_LOOKS &&
            subject->locations.last_sample_time > subject->resident_time);
}

void resident_count(struct tracker *tracker, uint64_t time)
{
    map_each (entry, &tracker->attended) {
        struct subject *subject = entry->pointer;
        if (!is_due(subject, time))
            continue;
        uint64_t bytes = procfs_resident_bytes(subject->process.pid);
        subject->resident_time = time;
        if (!bytes || bytes == subject->resident_bytes)
            continue;
        subject->resident_bytes = bytes;
        struct counter_record counter = {time, subject->id, "resident memory", "bytes", bytes};
        journal_add(tracker->journal, &(struct record){RECORD_COUNTER, .counter = counter});
    }
}
