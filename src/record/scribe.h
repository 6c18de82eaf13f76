/*
 * The thread that does the recorder's slow work: it reads symbols and DWARF, compresses, and
 * writes. The other thread is then never late for the kernel's rings, nor for a target's memory.
 */
#pragma once

#include "record/native_namer.h"

/* Parcels are dealt with in order, so a batch is written after the names that it uses. */
struct parcel {
    VECTOR(struct native_request) requests;
    struct batch *batch;   /* to write after them, or NULL */
    uint64_t segment_time; /* if not 0, a new segment starts after the batch */
};

struct scribe;

/* Writes the file's header. The descriptor stays the caller's. */
struct error *scribe_start(int descriptor, struct scribe **result);

/* Takes over what the parcel holds, and leaves it empty. */
void scribe_send(struct scribe *scribe, struct parcel *parcel);

/* After a failed write, nothing more is written. */
bool scribe_has_failed(const struct scribe *scribe);
uint64_t scribe_bytes_written(const struct scribe *scribe);

/* Waits until all is written, and frees the scribe. Returns the first failure. */
struct error *scribe_finish(struct scribe *scribe);
