/*
 * The files of one recording. Each is an ordinary recording at every instant, and is a row of
 * segments that can each be read alone. A ring drops its oldest segments, and a clear all of them,
 * by putting a copy of the rest in the file's place; rotation and snapshots fall between segments
 * and between batches. The RUN, CPU_TIME, OVERHEAD and END records are the store's, since they
 * tell of what the file holds.
 */
#pragma once

#include <stdbool.h>

#include "base/file.h"
#include "store/tally.h"

#define RING_LEAST (256 * KIB)
/* A ring that is full holds at least all but one of its segments. */
#define SEGMENTS_IN_RING 4

struct store_options {
    const char *path;   /* must outlive the store */
    uint64_t ring_size; /* 0 to keep everything */
    bool rotates;       /* into numbered files */
    uint64_t keep;      /* how many of them, or 0 for all */
};

/* What came of the time since the last. */
struct store_entry {
    struct batch *names;
    struct batch *batch;
    struct tally tally;
    uint64_t time;
    bool is_thorough; /* the file is about to be read: leave no record for later */
};

struct store;

struct error *store_open(const struct store_options *options, struct store **store);

/* The recording has started. The times in `run` are the store's; its texts must outlive it. */
void store_commit(struct store *store, const struct run_record *run);

/* False for a pipe or a device, which can be neither cleared nor copied. Never changes. */
bool store_is_file(const struct store *store);

struct error *store_write(struct store *store, const struct store_entry *entry);

/* The next entry starts a segment. The other two do that too. */
void store_begin_segment(struct store *store);
struct error *store_clear(struct store *store);
struct error *store_rotate(struct store *store);

/*
 * Copies the file to `*path`, which is from malloc; if it is NULL, sets it to a numbered name. Only
 * a recording is ever replaced, and is kept as PATH.old. A failure does not harm the store.
 */
struct error *store_snapshot(struct store *store, char **path);

uint64_t store_size(const struct store *store);
bool store_segment_is_full(const struct store *store);

/* Of the file that is being written, or was last. */
const char *store_path(const struct store *store);

/* Ends the file, unless a write to it has failed, and closes it. */
struct error *store_close(struct store *store);

/* One that was never committed leaves no file. */
void store_free(struct store *store);
