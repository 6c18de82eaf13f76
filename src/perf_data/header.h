/* What a perf.data says of its events and its machine: in sections of a file, or in records. */
#pragma once

#include <linux/perf_event.h>

#include "base/cursor.h"
#include "base/interner.h"

/* perf has room for no more, and pads a shorter id with zeros. */
#define PERF_BUILD_ID_BYTES 20
#define PERF_FEATURE_COUNT 256
#define PERF_FEATURE_DIRECTORY 24

struct perf_build_id {
    uint8_t bytes[PERF_BUILD_ID_BYTES];
    bool is_known;
};

struct perf_source {
    struct perf_event_attr attributes;
    char *name;  /* NULL until the file gives one */
    uint32_t id; /* of its EVENT record; 0 until that is written */
};

/* From the processor's time-stamp counter to the clock of the samples. */
struct perf_tick_rate {
    uint64_t shift;
    uint64_t multiplier; /* 0 if the file has none */
    uint64_t zero;
};

/* All zero is empty. Any text may be NULL. */
struct perf_header {
    VECTOR(struct perf_source) sources;
    struct map source_numbers; /* from 1, by the kernel's ids */
    struct interner paths;     /* of the files that have build ids */
    VECTOR(struct perf_build_id) build_ids;
    char *host;
    char *release;
    char *machine;
    char *command;
    uint32_t cpus;
    uint64_t wall_offset; /* from the samples' clock to the time since 1970, or 0 */
    struct perf_tick_rate ticks;

    /* Of the file itself. */
    char *folder;     /* NULL for standard input */
    int64_t end_date; /* when it was last written, in seconds since 1970; 0 if unknown */
};

struct error *perf_header_add_source(struct perf_header *header, struct cursor attributes,
                                     struct cursor ids);

/* A feature that we have no use for is passed over. */
struct error *perf_header_read_feature(struct perf_header *header, uint64_t feature,
                                       struct cursor in);

/* For one of perf's own records, with its header. Types that say nothing of use are passed over. */
struct error *perf_header_read_record(struct perf_header *header, struct cursor record);

/* By the kernel's id; or NULL. */
struct perf_source *perf_header_source(const struct perf_header *header, uint64_t id);

struct perf_build_id perf_header_build_id(const struct perf_header *header, const char *path);
bool perf_build_id_matches(const struct perf_build_id *id, const uint8_t *bytes, size_t size);

/* False too if the file does not say. */
bool perf_header_is_of_this_host(const struct perf_header *header);

void perf_header_free(struct perf_header *header);
