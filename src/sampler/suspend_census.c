#include "sampler/suspend_census.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "target/procfs.h"

#define MOST_NEW_IDS 1024
#define FULL_COUNT_INTERVAL SECOND
/* A fork takes its id a moment before /proc shows it, and may lose its CPU in between. */
#define LONGEST_WAIT (100 * MILLISECOND)
#define LOAD_LINE_SIZE 128

static pid_t read_last_id(const struct id_census *census)
{
    char line[LOAD_LINE_SIZE] = {0};
    if (pread(census->load_file, line, sizeof line - 1, 0) <= 0)
        return 0;
    const char *last = strrchr(line, ' ');
    return last ? (pid_t)strtol(last, NULL, 10) : 0;
}

static bool report(const struct id_census_sink *sink, pid_t id)
{
    struct task_rights task;
    if (!task_rights_read(id, &task))
        return false;
    sink->found(sink->context, id, &task);
    return true;
}

static void count_all(struct id_census *census, const struct id_census_sink *sink)
{
    census->next_full_count = clock_now() + FULL_COUNT_INTERVAL;
    struct id_vector processes = {0};
    procfs_processes(&processes);
    if (!processes.ids.count)
        return;
    struct map listed = {0};
    vector_each (pid, &processes.ids) {
        map_put(&listed, *pid, true);
        if (sink && !map_get(&census->listed, *pid))
            report(sink, *pid);
    }
    vector_free(&processes.ids);
    map_free(&census->listed);
    census->listed = listed;
}

void id_census_init(struct id_census *census)
{
    *census = (struct id_census){.load_file = open("/proc/loadavg", O_RDONLY | O_CLOEXEC)};
    census->last_id = read_last_id(census);
    census->taken_at = clock_now();
    count_all(census, NULL);
}

static void try_awaited(struct id_census *census, const struct id_census_sink *sink, bool is_last)
{
    uint64_t now = clock_now();
    size_t kept = 0;
    vector_each (awaited, &census->awaited) {
        if (now >= awaited->next_try || is_last) {
            if (report(sink, awaited->id) ||
                sink->missed(sink->context, awaited->id, awaited->since) ||
                now - awaited->since >= LONGEST_WAIT)
                continue;
            awaited->next_try = now + (now - awaited->since);
        }
        census->awaited.items[kept++] = *awaited;
    }
    census->awaited.count = kept;
}

bool id_census_take(struct id_census *census, const struct id_census_sink *sink, bool is_last)
{
    uint64_t now = clock_now();
    pid_t last_id = read_last_id(census);
    bool in_order = last_id >= census->last_id && last_id - census->last_id <= MOST_NEW_IDS;
    for (pid_t id = census->last_id + 1; in_order && id <= last_id; id++)
        vector_push(&census->awaited, (struct awaited_id){id, census->taken_at, now});
    census->last_id = last_id;
    census->taken_at = now;
    try_awaited(census, sink, is_last);
    if (in_order && now < census->next_full_count)
        return false;
    count_all(census, sink);
    return true;
}

void id_census_free(struct id_census *census)
{
    close_descriptor_at(&census->load_file);
    vector_free(&census->awaited);
    map_free(&census->listed);
}
