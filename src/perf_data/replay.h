/* The kernel's records in, in order of time; ours out. */
#pragma once

#include "import/builder.h"
#include "perf_data/stacks.h"

struct replay {
    struct perf_header *header;
    struct builder *builder; /* only passes records on: the journal gives the ids */
    struct journal journal;
    struct past_tasks tasks;
    struct past_stacks stacks;
    bool has_started;
    uint64_t end_time;
    uint64_t lost;
    uint64_t unreadable; /* records */
};

/* The replay must not move afterwards. */
void replay_init(struct replay *replay, struct perf_header *header, struct builder *builder);

/* `context` is the replay, and `time` is 0 for a record that has none. */
void replay_take(void *context, struct cursor record, uint64_t time);

/* Says it on standard error, and in the report's `quality`. */
void replay_warn(struct replay *replay, const char *cause, const char *fix);

void replay_finish(struct replay *replay);
void replay_free(struct replay *replay);
