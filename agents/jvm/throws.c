#include "throws.h"

#include <string.h>

#include "bytecodes.h"
#include "names.h"
#include "stacks.h"

#define SITE_KNOWN (UINT64_C(1) << 63)

/* What the JVM last told of on this thread. */
static _Thread_local struct flight {
    jint identity;
    jint depth;
} last_flight;

void throws_prepare(struct session *session)
{
    static const jvmtiCapabilities wanted = {.can_generate_exception_events = 1,
                                             .can_get_bytecodes = 1};
    /* If it fails, so does throws_begin. */
    session_add_capabilities(session, &wanted);
}

void throws_begin(struct session *session)
{
    if (session_listen(session, JVMTI_EVENT_EXCEPTION))
        sender_coverage(&session->sender, ACTIVITY_THROW, 0, "every throw, but no rethrow");
    else
        sender_note(&session->sender, "exceptions are not traced: the JVM refused to tell of them",
                    "Start the JVM under `jitsight record --trace exception`.");
}

static struct throw_site site_of(struct session *session, jmethodID method, jlocation position)
{
    jvmtiEnv *jvmti = session->jvmti;
    struct throw_site site = {0};
    uint64_t packed = pair_table_find(&session->throw_sites, (uintptr_t)method, position);
    if (packed) {
        memcpy(&site, &packed, sizeof site);
        return site;
    }
    jint size;
    uint8_t *code;
    if ((*jvmti)->GetBytecodes(jvmti, method, &size, &code) == JVMTI_ERROR_NONE) {
        site = bytecodes_throw_site(code, size, position);
        jvmti_free(jvmti, code);
    }
    memcpy(&packed, &site, sizeof site);
    pair_table_add(&session->throw_sites, (uintptr_t)method, position, packed | SITE_KNOWN);
    return site;
}

/*
 * Whether it is the thread's last exception, further out. That is how one comes back from JNI.
 * Counting the frames at each rethrow would make a deep recursion with `finally` quadratic.
 */
static bool has_moved_outwards(jvmtiEnv *jvmti, jthread thread, jobject exception, bool is_rethrow)
{
    struct flight before = last_flight;
    struct flight now = {.depth = INT32_MAX};
    if ((*jvmti)->GetObjectHashCode(jvmti, exception, &now.identity) != JVMTI_ERROR_NONE ||
        (!is_rethrow && (*jvmti)->GetFrameCount(jvmti, thread, &now.depth) != JVMTI_ERROR_NONE))
        now = (struct flight){0};
    last_flight = now;
    return now.identity == before.identity && now.depth < before.depth;
}

void JNICALL throws_on_throw(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jmethodID method,
                             jlocation position, jobject exception, jmethodID catcher,
                             jlocation handler)
{
    struct session *session = session_of(jvmti);
    if (!session)
        return;
    struct throw_site site = site_of(session, method, position);
    /* A handler starts by storing what it caught. To throw that variable is to pass it on. */
    bool is_rethrow =
        site.is_of_variable && pair_table_find(&session->handlers, (uintptr_t)method, site.store);
    if (catcher && !pair_table_find(&session->handlers, (uintptr_t)catcher, handler))
        pair_table_add(&session->handlers, (uintptr_t)catcher, handler, true);
    if ((has_moved_outwards(jvmti, thread, exception, is_rethrow) && !site.is_throw) || is_rethrow)
        return;
    sums_add(&session->sums,
             (struct sender_activity){.kind = ACTIVITY_THROW,
                                      .start = sender_now(),
                                      .count = 1,
                                      .name = names_of_class_of(session, jni, exception),
                                      .path = stacks_path(session, jni, thread)});
}
