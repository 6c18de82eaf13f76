#include "locks.h"

#include <stdlib.h>

#include "names.h"
#include "stacks.h"

void locks_begin(struct session *session)
{
    static const jvmtiCapabilities wanted = {.can_generate_monitor_events = 1};
    if (session_add_capabilities(session, &wanted) &&
        session_listen(session, JVMTI_EVENT_MONITOR_CONTENDED_ENTERED) &&
        session_listen(session, JVMTI_EVENT_MONITOR_CONTENDED_ENTER))
        sender_coverage(&session->sender, ACTIVITY_MONITOR, 0,
                        "every wait for a synchronized block or method");
    else
        sender_note(&session->sender, "locks are not traced: the JVM refused to tell of them",
                    "Use a HotSpot from JDK 8 to 25.");
}

/*
 * The work is done here, while the thread would wait anyway, and not once it holds the lock. The
 * result goes in JVMTI's storage, since a virtual thread may wake on another carrier.
 */
void JNICALL locks_on_wait(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object)
{
    struct session *session = session_of(jvmti);
    struct sender_activity *wait = session ? malloc(sizeof *wait) : NULL;
    if (!wait)
        return;
    *wait = (struct sender_activity){.kind = ACTIVITY_MONITOR, .start = sender_now(), .count = 1};
    wait->name = names_of_class_of(session, jni, object);
    wait->path = stacks_path(session, jni, thread);
    if ((*jvmti)->SetThreadLocalStorage(jvmti, thread, wait) != JVMTI_ERROR_NONE)
        free(wait);
}

void JNICALL locks_on_entry(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object)
{
    (void)jni;
    (void)object;
    struct session *session = session_of(jvmti);
    struct sender_activity *wait;
    if (!session ||
        (*jvmti)->GetThreadLocalStorage(jvmti, thread, (void **)&wait) != JVMTI_ERROR_NONE ||
        !wait || (*jvmti)->SetThreadLocalStorage(jvmti, thread, NULL) != JVMTI_ERROR_NONE)
        return;
    wait->duration = sender_now() - wait->start;
    sums_add(&session->sums, *wait);
    free(wait);
}
