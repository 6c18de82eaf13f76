#include "names.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "common/hash.h"
#include "runtime/hotspot/kotlin_lines.h"

/*
 * The recorder's naming code counts on allocation that cannot fail. In the recorder a failure ends
 * the process; here it only ends the naming, by a jump to this place.
 */
static _Thread_local jmp_buf *without_memory;

void *reallocate(void *old, size_t count, size_t size)
{
    void *memory = reallocarray(old, MAX(count, 1), MAX(size, 1));
    if (!memory)
        longjmp(*without_memory, 1);
    return memory;
}

void *allocate(size_t size)
{
    return reallocate(NULL, 1, size);
}

static bool run_guarded(void (*name)(const void *from, void *to), const void *from, void *to)
{
    jmp_buf place;
    if (setjmp(place)) {
        without_memory = NULL;
        return false;
    }
    without_memory = &place;
    name(from, to);
    without_memory = NULL;
    return true;
}

static void name_method(const void *method, void *result)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct source_function named = java_name_method(method, &arena);
    const char *texts[] = {named.name, named.signature, named.module, named.file};
    size_t offsets[COUNT_OF(texts)];
    struct buffer block = {0};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        offsets[i] = block.size;
        buffer_add_text(&block, texts[i] ? texts[i] : "");
        buffer_add_byte(&block, 0);
    }
    const char *start = (const char *)block.bytes;
    *(struct sender_function *)result = (struct sender_function){
        .name = start,
        .signature = start + offsets[1],
        .module = start + offsets[2],
        .file = start + offsets[3],
        .line = named.line,
        .flags = CHANNEL_FUNCTION_MANAGED |
                 (named.flags & FUNCTION_GENERATED ? CHANNEL_FUNCTION_GENERATED : 0),
    };
}

bool names_of_method(const struct java_method *method, struct sender_function *function)
{
    return run_guarded(name_method, method, function);
}

static void map_line(const void *source_map, void *entry)
{
    kotlin_map_apply(source_map, entry, 1);
}

uint32_t names_of_line(const char *source_map, uint32_t line)
{
    struct code_line entry = {.line = line};
    return run_guarded(map_line, source_map, &entry) ? entry.line : 0;
}

/* No class has a dot in its name, but JVMTI puts one before a hidden class's address. */
void names_restore_signature(char *signature)
{
    char *dot = strrchr(signature, '.');
    if (dot)
        *dot = '+';
}

static void name_type(const void *signature, void *result)
{
    struct buffer name = {0};
    java_name_type(signature, &name);
    *(char **)result = buffer_text(&name);
}

static const char *keep_type_name(struct pair_table *names, const char *signature)
{
    uint64_t hash = hash_text(signature);
    size_t length = strlen(signature);
    uintptr_t kept = pair_table_find(names, hash, length);
    char *name;
    if (!kept && run_guarded(name_type, signature, &name)) {
        kept = pair_table_add(names, hash, length, (uintptr_t)name);
        if (kept != (uintptr_t)name)
            free(name);
    }
    return kept ? (const char *)kept : UNKNOWN_TYPE;
}

const char *names_of_class(struct session *session, jclass class)
{
    jvmtiEnv *jvmti = session->jvmti;
    char *signature;
    if ((*jvmti)->GetClassSignature(jvmti, class, &signature, NULL) != JVMTI_ERROR_NONE)
        return UNKNOWN_TYPE;
    names_restore_signature(signature);
    const char *name = keep_type_name(&session->type_names, signature);
    jvmti_free(jvmti, signature);
    return name;
}

const char *names_of_class_of(struct session *session, JNIEnv *jni, jobject object)
{
    jclass class = (*jni)->GetObjectClass(jni, object);
    const char *name = names_of_class(session, class);
    (*jni)->DeleteLocalRef(jni, class);
    return name;
}
