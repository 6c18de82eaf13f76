/* One walk from the roots over all that is reachable, while the JVM stands still. */
#pragma once

#include <jvmti.h>
#include <stdbool.h>
#include <stdint.h>

enum heap_shape {
    HEAP_SHAPE_VARYING, /* objects that must each be marked, to add their sizes up once */
    HEAP_SHAPE_FIXED,
    HEAP_SHAPE_PRIMITIVE_ARRAY,
};

/* A class's tag is its index. Index 0 is for the classes that have no tag. */
struct heap_type {
    const char *name;
    enum heap_shape shape;
    uint64_t count;
    uint64_t bytes;
    uint64_t instance_size;
    bool is_class_counted; /* the java.lang.Class that stands for it */
};

enum heap_holder {
    HEAP_HOLDER_OBJECT,
    HEAP_HOLDER_STATIC_FIELD,
    HEAP_HOLDER_ROOT,
};

/* All references of one kind. A slot is free if its count is 0. */
struct heap_edge {
    uint32_t held;   /* a type */
    uint32_t holder; /* a type, or for a root its jvmtiHeapReferenceKind */
    enum heap_holder kind;
    uint64_t count;
};

struct heap_walk {
    struct heap_type *types;
    size_t type_count;
    struct heap_edge *edges; /* from malloc */
    size_t edge_slots;
    size_t edge_count;
    bool lacked_memory;
};

/* `jvmti` has tagged the classes, and nothing else. It is left with more tags. */
bool heap_walk_run(struct heap_walk *walk, jvmtiEnv *jvmti);
