/*
 * The main thread works in `early`, in `collecting` under a label of the collector, and in `late`.
 * Then another works in `aside`. The argument names that thread, its label, a marker and a counter.
 */
#include <pthread.h>

#include "api_work.h"

#define STEPS 100000
#define WORK(worker)     \
    FOR_SECONDS (0.1) {  \
        (worker)(STEPS); \
    }

WORKER(early)
WORKER(collecting)
WORKER(late)
WORKER(aside)

static void *work_aside(void *name)
{
    jitsight_thread_set_name(name);
    JITSIGHT_LABEL(label, name_of(name, JITSIGHT_TIER_NONE));
    WORK(aside)
    return NULL;
}

static APART void collect(const char *name)
{
    struct jitsight_marker marker = {sizeof marker, name, name, name, jitsight_now(), 0};
    JITSIGHT_SCOPE("collector", JITSIGHT_TIER_GC);
    WORK(collecting)
    jitsight_mark(&marker);
}

int main(int count, char **arguments)
{
    if (count != 2)
        return 1;
    jitsight_counter_set(arguments[1], "items", 7);
    WORK(early)
    collect(arguments[1]);
    WORK(late)
    pthread_t thread;
    return pthread_create(&thread, NULL, work_aside, arguments[1]) || pthread_join(thread, NULL);
}
