#include "stacks.h"

#include <stdlib.h>
#include <string.h>

#include "names.h"

#define DEPTH_LIMIT 2048
#define UNKNOWN_METHOD "[unknown Java method]"

struct caller {
    jvmtiEnv *jvmti;
    JNIEnv *jni;
};

static uint32_t mapped_line(const struct caller *caller, jmethodID method, uint32_t line)
{
    jvmtiEnv *jvmti = caller->jvmti;
    jclass class;
    char *source_map;
    if ((*jvmti)->GetMethodDeclaringClass(jvmti, method, &class) != JVMTI_ERROR_NONE)
        return line;
    if ((*jvmti)->GetSourceDebugExtension(jvmti, class, &source_map) == JVMTI_ERROR_NONE) {
        line = names_of_line(source_map, line);
        jvmti_free(jvmti, source_map);
    }
    (*caller->jni)->DeleteLocalRef(caller->jni, class);
    return line;
}

/* By the samples' rule: before the first entry there is no line, and of equals the last counts. */
static uint32_t line_of(void *context, uint64_t method, uint32_t position)
{
    jvmtiEnv *jvmti = ((struct caller *)context)->jvmti;
    jint count;
    jvmtiLineNumberEntry *table;
    if ((*jvmti)->GetLineNumberTable(jvmti, (jmethodID)method, &count, &table) != JVMTI_ERROR_NONE)
        return 0;
    jvmtiLineNumberEntry best = {.start_location = -1};
    for (jint i = 0; i < count; i++) {
        jlocation start = table[i].start_location;
        if (start <= position &&
            (start > best.start_location ||
             (start == best.start_location && table[i].line_number > best.line_number)))
            best = table[i];
    }
    jvmti_free(jvmti, table);
    return mapped_line(context, (jmethodID)method, best.line_number);
}

static uint32_t first_line_of(jvmtiEnv *jvmti, jmethodID method)
{
    jint count;
    jvmtiLineNumberEntry *table;
    if ((*jvmti)->GetLineNumberTable(jvmti, method, &count, &table) != JVMTI_ERROR_NONE)
        return 0;
    jvmtiLineNumberEntry first = {0};
    for (jint i = 0; i < count; i++) {
        jlocation start = table[i].start_location;
        if (i == 0 || start < first.start_location ||
            (start == first.start_location && table[i].line_number < first.line_number))
            first = table[i];
    }
    jvmti_free(jvmti, table);
    return first.line_number;
}

static void describe_in_class(jvmtiEnv *jvmti, jclass class, struct java_method method,
                              struct sender_function *function)
{
    char *signature;
    char *file;
    if ((*jvmti)->GetClassSignature(jvmti, class, &signature, NULL) != JVMTI_ERROR_NONE)
        return;
    if ((*jvmti)->GetSourceFileName(jvmti, class, &file) != JVMTI_ERROR_NONE)
        file = NULL;
    names_restore_signature(signature);
    signature[strcspn(signature, ";")] = '\0';
    method.class_name = signature + (*signature == 'L');
    method.source_file = file ? file : "";
    names_of_method(&method, function);
    jvmti_free(jvmti, file);
    jvmti_free(jvmti, signature);
}

static void describe(void *context, uint64_t number, struct sender_function *function)
{
    const struct caller *caller = context;
    jvmtiEnv *jvmti = caller->jvmti;
    jmethodID method = (jmethodID)number;
    char *name;
    char *descriptor;
    jclass class;
    function->name = UNKNOWN_METHOD;
    if ((*jvmti)->GetMethodName(jvmti, method, &name, &descriptor, NULL) != JVMTI_ERROR_NONE)
        return;
    if ((*jvmti)->GetMethodDeclaringClass(jvmti, method, &class) == JVMTI_ERROR_NONE) {
        struct java_method known = {
            .name = name, .descriptor = descriptor, .first_line = first_line_of(jvmti, method)};
        describe_in_class(jvmti, class, known, function);
        (*caller->jni)->DeleteLocalRef(caller->jni, class);
    }
    jvmti_free(jvmti, name);
    jvmti_free(jvmti, descriptor);
}

static void release(void *context, struct sender_function *function)
{
    (void)context;
    if (function->flags & CHANNEL_FUNCTION_MANAGED)
        free((char *)function->name);
}

bool stacks_prepare(struct session *session)
{
    static const jvmtiCapabilities wanted = {.can_get_line_numbers = 1,
                                             .can_get_source_file_name = 1};
    /* The JVM grants this only as it starts. */
    static const jvmtiCapabilities source_maps = {.can_get_source_debug_extension = 1};
    session_add_capabilities(session, &source_maps);
    session->paths.sender = &session->sender;
    session->paths.describe = describe;
    session->paths.release = release;
    session->paths.line_of = line_of;
    return session_add_capabilities(session, &wanted);
}

uint32_t stacks_path(struct session *session, JNIEnv *jni, jthread thread)
{
    jvmtiEnv *jvmti = session->jvmti;
    /* Not on the thread's stack, which may be nearly used up; reused, as --trace malloc sees it. */
    jvmtiFrameInfo *frames = atomic_exchange(&session->spare_frames, NULL);
    if (!frames)
        frames = malloc((DEPTH_LIMIT + 1) * sizeof *frames);
    jint count;
    if (!frames || (*jvmti)->GetStackTrace(jvmti, thread, 0, DEPTH_LIMIT + 1, frames, &count) !=
                       JVMTI_ERROR_NONE) {
        free(frames);
        return ACTIVITY_PATH_TRUNCATED;
    }
    struct caller caller = {jvmti, jni};
    uint32_t path = count > DEPTH_LIMIT ? ACTIVITY_PATH_TRUNCATED : 0;
    for (jint i = MIN(count, DEPTH_LIMIT); i-- > 0;) {
        path = paths_extend(&session->paths, &caller, path, (uintptr_t)frames[i].method,
                            (uint32_t)frames[i].location);
    }
    free(atomic_exchange(&session->spare_frames, frames));
    return path;
}
