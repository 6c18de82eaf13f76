/*
 * The JVM's code cache, and our lasting copy of its blobs. A blob is checked against its header
 * before it is used, so code that was flushed never lends its name to what took its place.
 */
#pragma once

#include "runtime/hotspot/blob.h"

#define CODE_HEAP_LIMIT 8
#define FREE_SEGMENT 0xff

/* Each segment has a byte in the map: 0 where a block starts, else how far to go back. */
struct code_heap {
    uint64_t address; /* of the JVM's own object */
    uint64_t start;
    uint64_t limit;
    uint64_t segment_map;
    unsigned segment_shift;
};

struct code_cache {
    struct code_heap heaps[CODE_HEAP_LIMIT];
    size_t heap_count;
    struct range_map blobs;
    VECTOR(struct blob *) retired; /* frames of this round may still point at them */
};

struct code_cache *code_cache_new(void);

/* Frees what was retired, and looks for heaps: a JVM that is starting adds them one by one. */
void code_cache_begin_round(struct jvm *jvm);

/* NULL for an address outside the code cache. */
const struct code_heap *code_cache_heap(const struct code_cache *cache, uint64_t address);

/* The blob with code at `address`, for a sample at `time`; or NULL. */
struct blob *code_cache_find(struct jvm *jvm, uint64_t address, uint64_t time);

/*
 * False if a compiled method's records were read since the last call, and may have been another's
 * by then. It stays false.
 */
bool code_cache_confirm(struct jvm *jvm, struct blob *blob);

/* Reads the block anew, and tells the recorder of what has come or gone there. */
enum blob_state code_cache_visit(struct jvm *jvm, uint64_t block);

/* Retires our blobs in this range, and tells the recorder that they are gone. */
void code_cache_forget(struct jvm *jvm, uint64_t start, uint64_t end);

/* Our copy, unchecked. */
struct blob *code_cache_known(const struct code_cache *cache, uint64_t address);

/* The blob that `code` belongs to, even if it was retired after a walk went through it; or NULL. */
struct blob *code_cache_owner(const struct code_cache *cache, const struct code *code);

/* For when the methods have been forgotten, and with them the functions that blobs point at. */
void code_cache_renew_functions(struct jvm *jvm);

void code_cache_free(struct code_cache *cache);
