/*
 * Finds the threads and processes that have started, on the whole machine. /proc/loadavg tells the
 * last id that was given out, so one small read usually shows that there are none.
 */
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "target/task_rights.h"

struct awaited_id {
    pid_t id;
    uint64_t since;
    uint64_t next_try;
};

struct id_census {
    int load_file;
    pid_t last_id;
    uint64_t taken_at;
    VECTOR(struct awaited_id) awaited; /* given out, but not in /proc: not yet, or no longer */
    struct map listed;                 /* the processes of the last full count */
    uint64_t next_full_count;
};

struct id_census_sink {
    /* May be called for a task more than once. */
    void (*found)(void *context, pid_t id, const struct task_rights *task);
    /* It started after `since`, and may have ended unseen. True if that settles it. */
    bool (*missed)(void *context, pid_t id, uint64_t since);
    void *context;
};

/* What runs now is not new. */
void id_census_init(struct id_census *census);

/*
 * True after a full count, which is made now and then in case ids are not given out in order. That
 * finds processes only. With `is_last`, ids that are still awaited are all tried.
 */
bool id_census_take(struct id_census *census, const struct id_census_sink *sink, bool is_last);

void id_census_free(struct id_census *census);
