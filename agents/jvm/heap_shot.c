#include "heap_shot.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "heap_walk.h"
#include "names.h"

#define LOCAL_REFERENCES 16

void heap_shot_announce(struct session *session)
{
    sender_coverage(&session->sender, ACTIVITY_HEAP_SHOT, 0,
                    "all that is reachable from the roots");
}

static enum heap_shape shape_of(const char *name)
{
    static const char *const primitive_arrays[] = {"boolean[]", "byte[]", "char[]",  "short[]",
                                                   "int[]",     "long[]", "float[]", "double[]"};
    static const char *const varying[] = {"java.lang.Class", "jdk.internal.vm.StackChunk",
                                          UNKNOWN_TYPE};
    for (size_t i = 0; i < COUNT_OF(primitive_arrays); i++) {
        if (strcmp(name, primitive_arrays[i]) == 0)
            return HEAP_SHAPE_PRIMITIVE_ARRAY;
    }
    for (size_t i = 0; i < COUNT_OF(varying); i++) {
        if (strcmp(name, varying[i]) == 0)
            return HEAP_SHAPE_VARYING;
    }
    return text_ends_with(name, "[]") ? HEAP_SHAPE_VARYING : HEAP_SHAPE_FIXED;
}

static bool tag_classes(struct session *session, jvmtiEnv *tags, struct heap_walk *walk)
{
    jint count;
    jclass *classes;
    if ((*tags)->GetLoadedClasses(tags, &count, &classes) != JVMTI_ERROR_NONE)
        return false;
    walk->types = calloc((size_t)count + 1, sizeof *walk->types);
    bool is_whole = walk->types != NULL;
    if (is_whole)
        walk->types[walk->type_count++].name = UNKNOWN_TYPE;
    for (jint i = 0; is_whole && i < count; i++) {
        const char *name = names_of_class(session, classes[i]);
        is_whole = (*tags)->SetTag(tags, classes[i], (jlong)walk->type_count) == JVMTI_ERROR_NONE;
        walk->types[walk->type_count++] = (struct heap_type){.name = name, .shape = shape_of(name)};
    }
    jvmti_free(tags, classes);
    return is_whole;
}

/* The tags go with their environment, and our references to the classes must not count as roots. */
static bool walk_heap(struct session *session, JNIEnv *jni, struct heap_walk *walk)
{
    static const jvmtiCapabilities wanted = {.can_tag_objects = 1};
    jvmtiEnv *tags;
    if ((*session->vm)->GetEnv(session->vm, (void **)&tags, JVMTI_VERSION_1_2) != JNI_OK)
        return false;
    bool is_tagged = false;
    if ((*tags)->AddCapabilities(tags, &wanted) == JVMTI_ERROR_NONE &&
        (*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) == JNI_OK) {
        is_tagged = tag_classes(session, tags, walk);
        (*jni)->PopLocalFrame(jni, NULL);
    }
    bool is_walked = is_tagged && heap_walk_run(walk, tags);
    (*tags)->DisposeEnvironment(tags);
    return is_walked;
}

static const char *root_name(jvmtiHeapReferenceKind kind)
{
    switch (kind) {
    case JVMTI_HEAP_REFERENCE_STACK_LOCAL:
        return "[stack]";
    case JVMTI_HEAP_REFERENCE_JNI_GLOBAL:
    case JVMTI_HEAP_REFERENCE_JNI_LOCAL:
        return "[JNI reference]";
    case JVMTI_HEAP_REFERENCE_THREAD:
        return "[thread]";
    default:
        return "[JVM root]";
    }
}

static void send_edge(struct sender *sender, const struct heap_walk *walk,
                      const struct heap_edge *edge)
{
    char statics[CHANNEL_TEXT_LIMIT + 1];
    const char *holder =
        edge->kind == HEAP_HOLDER_ROOT ? root_name(edge->holder) : walk->types[edge->holder].name;
    if (edge->kind == HEAP_HOLDER_STATIC_FIELD) {
        snprintf(statics, sizeof statics, "[static field of %s]", holder);
        holder = statics;
    }
    sender_activity(sender,
                    &(struct sender_activity){.kind = ACTIVITY_HEAP_HOLDER,
                                              .count = edge->count,
                                              .name = walk->types[edge->held].name,
                                              .detail = holder},
                    SENDER_PATIENT);
}

static void send_contents(struct sender *sender, const struct heap_walk *walk)
{
    for (const struct heap_type *type = walk->types; type < walk->types + walk->type_count;
         type++) {
        struct sender_activity live = {.kind = ACTIVITY_HEAP_TYPE,
                                       .count = type->count,
                                       .bytes = type->bytes,
                                       .name = type->name};
        if (live.count)
            sender_activity(sender, &live, SENDER_PATIENT);
    }
    for (size_t i = 0; i < walk->edge_slots; i++) {
        if (walk->edges[i].count)
            send_edge(sender, walk, &walk->edges[i]);
    }
}

void heap_shot_take(struct session *session, JNIEnv *jni, const char *reason)
{
    struct sender_activity shot = {
        .kind = ACTIVITY_HEAP_SHOT, .start = sender_now(), .name = reason};
    struct heap_walk walk = {0};
    if (walk_heap(session, jni, &walk)) {
        shot.duration = sender_now() - shot.start;
        if (!trace_request_has(&session->request, ACTIVITY_HEAP_SHOT))
            heap_shot_announce(session);
        if (sender_activity(&session->sender, &shot, SENDER_PATIENT))
            send_contents(&session->sender, &walk);
    } else {
        sender_note(&session->sender, "a heap shot is missing: the JVM could not walk its heap",
                    "Leave the process more memory beside its heap.");
    }
    free(walk.types);
    free(walk.edges);
}
