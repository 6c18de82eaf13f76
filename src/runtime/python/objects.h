/* Copies the code objects of a held thread's frames, and their names and line tables. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "base/vector.h"
#include "runtime/python/layout.h"
#include "target/memory.h"

enum object_kind {
    OBJECT_CODE,
    OBJECT_STRING,
    OBJECT_BYTES,
    OBJECT_KINDS
};

/* A code object's head, or the contents of a string or a bytes object. */
struct object {
    uint64_t address;
    enum object_kind kind;
    bool is_read;
    unsigned item_size;
    size_t start; /* in the copies */
    size_t size;
};

/* Set the first field, and leave the rest zero. */
struct objects {
    const struct layout *layout;
    uint64_t types[OBJECT_KINDS]; /* once they are known */
    VECTOR(struct object) all;
    struct map by_address;
    struct buffer copies;
    size_t fetched; /* how many of `all` */
};

/* Forgets all objects. */
void objects_begin(struct objects *objects);

/* Its index in `all`. An address keeps the kind that it was first asked for with. */
size_t objects_want(struct objects *objects, uint64_t address, enum object_kind kind);

/* Reads those that have been wanted since the last time, in as few calls as may be. */
void objects_fetch(struct objects *objects, struct memory *memory);

/* NULL unless it was read, and is of that kind. Valid until the next fetch. */
const uint8_t *objects_bytes(const struct objects *objects, size_t index, enum object_kind kind);

void objects_free(struct objects *objects);
