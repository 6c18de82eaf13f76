/* The collector's pauses and the heap's size, from the JVM's counters. */
#pragma once

#include "runtime/hotspot/jvm.h"

#define COLLECTOR_LIMIT 3

/* What has been told of one kind of pause. */
struct collector_tally {
    uint64_t count;
    uint64_t duration;
};

struct gc_watch {
    bool tells_pauses;
    struct collector_tally told[COLLECTOR_LIMIT];
    uint64_t origin; /* of the JVM's clock, on ours; never too early */
    uint64_t look_time;
    uint64_t heap_time;
    uint64_t heap_used;
    uint64_t heap_size;
};

/* In a JVM that we did not launch, what has happened so far is left out. */
void gc_watch_begin(struct gc_watch *watch, struct jvm *jvm);

void gc_watch_poll(struct gc_watch *watch, struct jvm *jvm);
