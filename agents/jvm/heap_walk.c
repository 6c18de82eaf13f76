/*
 * The JVM tells of references, not of objects, and a tag on every object would take more memory
 * than most of them do. But it tells once of each object's reference to its class, and once of each
 * primitive array, so only the few other objects of varying size need a tag.
 */
#include "heap_walk.h"

#include <stdlib.h>

#define COUNTED_TAG (-1)
#define FIRST_EDGE_SLOTS 4096
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

static uint32_t index_of(const struct heap_walk *walk, jlong tag)
{
    return tag > 0 && (size_t)tag < walk->type_count ? tag : 0;
}

static struct heap_edge *slot_of(struct heap_edge *edges, size_t slots, struct heap_edge edge)
{
    size_t at = (((uint64_t)edge.held << 32 | edge.holder) * GOLDEN_RATIO) >> 32;
    for (;; at++) {
        struct heap_edge *slot = &edges[at & (slots - 1)];
        if (!slot->count ||
            (slot->held == edge.held && slot->holder == edge.holder && slot->kind == edge.kind))
            return slot;
    }
}

static bool grow_edges(struct heap_walk *walk)
{
    size_t slots = walk->edge_slots ? 2 * walk->edge_slots : FIRST_EDGE_SLOTS;
    struct heap_edge *edges = calloc(slots, sizeof *edges);
    if (!edges)
        return false;
    for (size_t i = 0; i < walk->edge_slots; i++) {
        if (walk->edges[i].count)
            *slot_of(edges, slots, walk->edges[i]) = walk->edges[i];
    }
    free(walk->edges);
    walk->edges = edges;
    walk->edge_slots = slots;
    return true;
}

static bool count_edge(struct heap_walk *walk, struct heap_edge edge)
{
    if (2 * walk->edge_count >= walk->edge_slots && !grow_edges(walk))
        return false;
    struct heap_edge *slot = slot_of(walk->edges, walk->edge_slots, edge);
    walk->edge_count += !slot->count;
    edge.count = slot->count + 1;
    *slot = edge;
    return true;
}

static void notice_object(struct heap_walk *walk, struct heap_type *type, jlong size, jlong *tag)
{
    type->instance_size = size;
    if (type->shape != HEAP_SHAPE_VARYING || *tag == COUNTED_TAG)
        return;
    if (*tag) {
        struct heap_type *described = &walk->types[index_of(walk, *tag)];
        if (described->is_class_counted)
            return;
        described->is_class_counted = true;
    } else {
        *tag = COUNTED_TAG;
    }
    type->count++;
    type->bytes += size;
}

/* NOLINTBEGIN(readability-non-const-parameter): jvmti.h declares both so. */
static jint JNICALL on_reference(jvmtiHeapReferenceKind kind, const jvmtiHeapReferenceInfo *info,
                                 jlong class_tag, jlong holder_class_tag, jlong size, jlong *tag,
                                 jlong *holder_tag, jint length, void *context)
{
    (void)info;
    (void)length;
    struct heap_walk *walk = context;
    struct heap_edge edge = {index_of(walk, class_tag), index_of(walk, holder_class_tag),
                             HEAP_HOLDER_OBJECT, 0};
    notice_object(walk, &walk->types[edge.held], size, tag);
    if (kind == JVMTI_HEAP_REFERENCE_CLASS) {
        struct heap_type *type = &walk->types[edge.holder];
        if (type->shape == HEAP_SHAPE_FIXED) {
            type->count++;
            type->bytes += type->instance_size;
        }
        return JVMTI_VISIT_OBJECTS;
    }
    if (!holder_tag) {
        edge.kind = HEAP_HOLDER_ROOT;
        edge.holder = kind;
    } else if (kind == JVMTI_HEAP_REFERENCE_STATIC_FIELD) {
        edge.kind = HEAP_HOLDER_STATIC_FIELD;
        edge.holder = index_of(walk, *holder_tag);
    }
    walk->lacked_memory |= !count_edge(walk, edge);
    return walk->lacked_memory ? JVMTI_VISIT_ABORT : JVMTI_VISIT_OBJECTS;
}

static jint JNICALL on_primitive_array(jlong class_tag, jlong size, jlong *tag, jint length,
                                       jvmtiPrimitiveType element, const void *elements,
                                       void *context)
{
    (void)tag;
    (void)length;
    (void)element;
    (void)elements;
    struct heap_walk *walk = context;
    struct heap_type *type = &walk->types[index_of(walk, class_tag)];
    if (type->shape == HEAP_SHAPE_PRIMITIVE_ARRAY) {
        type->count++;
        type->bytes += size;
    }
    return 0;
}
/* NOLINTEND(readability-non-const-parameter) */

bool heap_walk_run(struct heap_walk *walk, jvmtiEnv *jvmti)
{
    static const jvmtiHeapCallbacks callbacks = {
        .heap_reference_callback = on_reference,
        .array_primitive_value_callback = on_primitive_array,
    };
    return (*jvmti)->FollowReferences(jvmti, 0, NULL, NULL, &callbacks, walk) == JVMTI_ERROR_NONE &&
           !walk->lacked_memory;
}
