/*
 * Objects in the Java heap. A collector may move them at any moment, so whoever reads them checks
 * what was found, and reads again.
 */
#pragma once

#include "base/buffer.h"
#include "runtime/hotspot/colours.h"

struct compression {
    bool is_on;
    uint64_t base;
    unsigned shift;
};

struct heap {
    struct jvm *jvm;
    struct remote *remote;
    struct compression references, classes;
    bool has_compact_headers;
    bool has_colours;
    struct colours colours;

    uint64_t string_class, characters_class;
    uint32_t string_value, string_coder;
};

/* Only once the JVM has made an object. Objects are read through `remote`. */
void heap_init(struct heap *heap, struct jvm *jvm, struct remote *remote);

/* The object to which a slot outside the heap refers, or 0. */
uint64_t heap_root(struct heap *heap, uint64_t slot);

/* The same for a field. */
uint64_t heap_field(struct heap *heap, uint64_t object, uint32_t offset);

uint64_t heap_class(struct heap *heap, uint64_t object);

/* Adds a String as UTF-8, cut after some hundreds of characters. False if it is not one. */
bool heap_string(struct heap *heap, uint64_t object, struct buffer *out);
