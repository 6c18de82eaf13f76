/*
 * The thread that does the recorder's slow work: it reads symbols and DWARF, compresses, and
 * writes. The other thread is then never late for the kernel's rings, nor for a target's memory.
 */
#pragma once

#include "naming/native_namer.h"
#include "store/store.h"

enum errand_kind {
    ERRAND_WRITE,
    ERRAND_SETTLE, /* the file is about to be read */
    ERRAND_SNAPSHOT,
    ERRAND_SEGMENT,
    ERRAND_CLEAR,
    ERRAND_ROTATE,
};

static inline bool errand_starts_segment(enum errand_kind kind)
{
    return kind == ERRAND_SEGMENT || kind == ERRAND_CLEAR || kind == ERRAND_ROTATE;
}

/* What is to be done with a batch, and after it. */
struct errand {
    enum errand_kind kind;
    uint64_t time;
    struct tally tally; /* since the last batch */
    char *path;         /* of a snapshot, from malloc; or NULL */
    int client;         /* who is told the outcome, or -1 */
};

/* Parcels are dealt with in order, so a batch is written after the names that it uses. */
struct parcel {
    VECTOR(struct native_request) requests;
    VECTOR(struct source_request) sources;
    VECTOR(struct neighbours) neighbours; /* in the stacks that are new */
    struct batch *batch;                  /* to write after them, or NULL */
    struct errand errand;                 /* only with a batch */
};

/* Leaves it empty. */
void parcel_free(struct parcel *parcel);

struct scribe;

/* The store is the scribe's from its first batch until it has finished. */
struct error *scribe_start(struct store *store, enum source_keeping sources, uint64_t ring_size,
                           struct scribe **result);

/* Takes over what the parcel holds, and leaves it empty. */
void scribe_send(struct scribe *scribe, struct parcel *parcel);

/* After a failed write, nothing more is written. */
bool scribe_has_failed(const struct scribe *scribe);
uint64_t scribe_file_size(const struct scribe *scribe);

/* Whether a snapshot is still to be written, and how many have been. */
bool scribe_is_saving(const struct scribe *scribe);
uint32_t scribe_snapshots_saved(const struct scribe *scribe);

/* Whether that segment, counting from 0, has had its share of the ring. */
bool scribe_segment_is_full(const struct scribe *scribe, uint32_t segment);

/* Waits until all is written, and frees the scribe. Returns the first failure. */
struct error *scribe_finish(struct scribe *scribe);
