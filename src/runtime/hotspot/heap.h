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
    uint64_t address; /* of the JVM's own object */
    struct vm_field is_pausing;
    struct compression references, classes;
    bool has_compact_headers;
    bool has_colours;
    struct colours colours;

    uint64_t string_class, characters_class;
    uint32_t string_value, string_coder;
};

/* Only once the JVM has made an object. Objects are read through `remote`. */
void heap_init(struct heap *heap, struct jvm *jvm, struct remote *remote);

/*
 * Two calls give the same number if the collector has not paused the program in between, and 0
 * during a pause. Then references may, for seconds, lead to where their objects are yet to go.
 */
uint64_t heap_stretch(struct heap *heap);

/* The object to which a slot outside the heap refers, or 0. */
uint64_t heap_root(struct heap *heap, uint64_t slot);

/* The same for a field. */
uint64_t heap_field(struct heap *heap, uint64_t object, uint32_t offset);

uint64_t heap_class(struct heap *heap, uint64_t object);

/* The array that holds a String's characters; 0 if the object is no String. */
uint64_t heap_characters(struct heap *heap, uint64_t object);

/* Adds a String, whose array that is, as UTF-8. It is cut after some hundreds of characters. */
bool heap_string(struct heap *heap, uint64_t object, uint64_t array, struct buffer *out);
