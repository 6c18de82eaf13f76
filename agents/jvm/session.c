#include "session.h"

#include <stdlib.h>
#include <string.h>

#include "allocations.h"
#include "base/alloc.h"
#include "base/clock.h"
#include "heap_shot.h"
#include "locks.h"
#include "sender_link.h"
#include "stacks.h"
#include "throws.h"

#define FLUSH_PERIOD (100 * MILLISECOND)
#define KNOCK_PERIOD (500 * MILLISECOND)
#define LEAST_SHOT_GAP (10 * SECOND)
#define THREAD_NAME "jitsight agent"
#define WISHES (1U << WISH_COLLECT | 1U << WISH_HEAP_SHOT | 1U << WISH_SUMS)

typedef void task(struct session *session, JNIEnv *jni);

struct session *session_of(jvmtiEnv *jvmti)
{
    void *session;
    return (*jvmti)->GetEnvironmentLocalStorage(jvmti, &session) == JVMTI_ERROR_NONE ? session
                                                                                     : NULL;
}

static bool has_ended(struct session *session)
{
    pthread_mutex_lock(&session->lock);
    bool result = session->has_ended;
    pthread_mutex_unlock(&session->lock);
    return result;
}

/*
 * The program can see our thread only while it has a task. Attaching runs Java code and allocates,
 * which a JVM that has told of its end no longer expects.
 */
static void run_in_jvm(struct session *session, task *run)
{
    JavaVM *vm = session->vm;
    JavaVMAttachArgs arguments = {.version = JNI_VERSION_1_6, .name = THREAD_NAME};
    JNIEnv *jni;
    if (has_ended(session) ||
        (*vm)->AttachCurrentThreadAsDaemon(vm, (void **)&jni, &arguments) != JNI_OK)
        return;
    pthread_mutex_lock(&session->lock);
    if (!session->has_ended)
        run(session, jni);
    pthread_mutex_unlock(&session->lock);
    (*vm)->DetachCurrentThread(vm);
}

/*
 * A JVM stops its collector's threads before it tells of its end, and a request in between may
 * never return. With the lock held, that would keep the JVM from ending.
 */
static void collect(struct session *session, JNIEnv *jni)
{
    (void)jni;
    pthread_mutex_unlock(&session->lock);
    jvmtiError failure = (*session->jvmti)->ForceGarbageCollection(session->jvmti);
    pthread_mutex_lock(&session->lock);
    if (failure != JVMTI_ERROR_NONE && !session->has_ended)
        sender_note(&session->sender, "the JVM refused to collect its garbage",
                    "Call System.gc() in the program.");
}

static void shoot_on_request(struct session *session, JNIEnv *jni)
{
    heap_shot_take(session, jni, "on request");
}

static void shoot_after_collection(struct session *session, JNIEnv *jni)
{
    heap_shot_take(session, jni, "after a major collection");
}

/* Only one environment at a time may sample allocations, so the next session needs that back. */
static void switch_off(struct session *session, JNIEnv *jni)
{
    (void)jni;
    static const jvmtiEvent events[] = {
        JVMTI_EVENT_SAMPLED_OBJECT_ALLOC,
        JVMTI_EVENT_EXCEPTION,
        JVMTI_EVENT_MONITOR_CONTENDED_ENTER,
        JVMTI_EVENT_MONITOR_CONTENDED_ENTERED,
        JVMTI_EVENT_GARBAGE_COLLECTION_START,
        JVMTI_EVENT_GARBAGE_COLLECTION_FINISH,
        JVMTI_EVENT_VM_DEATH,
    };
    jvmtiEnv *jvmti = session->jvmti;
    session->has_ended = true;
    /* An older JVM refuses the events that it does not know, which are off anyway. */
    for (size_t i = 0; i < COUNT_OF(events); i++)
        (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_DISABLE, events[i], NULL);
    jvmtiCapabilities held;
    if ((*jvmti)->GetCapabilities(jvmti, &held) == JVMTI_ERROR_NONE)
        (*jvmti)->RelinquishCapabilities(jvmti, &held);
}

static void *serve(void *context)
{
    struct session *session = context;
    bool wants_shots = trace_request_has(&session->request, ACTIVITY_HEAP_SHOT);
    uint64_t next_shot = 0;
    uint64_t next_knock = 0;
    pthread_setname_np(pthread_self(), THREAD_NAME);
    enum wish wish;
    for (enum sender_wait wait; (wait = sender_await_wish(&session->sender, WISHES, FLUSH_PERIOD,
                                                          &wish)) != SENDER_WAIT_ALONE;) {
        sums_flush(&session->sums);
        if (wait == SENDER_WAIT_WISH) {
            if (wish != WISH_SUMS)
                run_in_jvm(session, wish == WISH_COLLECT ? collect : shoot_on_request);
            sender_grant_wish(&session->sender, wish);
        }
        if (atomic_exchange(&session->pauses.had_major, false) && wants_shots &&
            sender_now() >= next_shot) {
            run_in_jvm(session, shoot_after_collection);
            next_shot = sender_now() + LEAST_SHOT_GAP;
        }
        /* With nothing to send, we would never learn of a recorder that was killed. */
        if (sender_now() >= next_knock) {
            sender_link_knock(&session->sender);
            next_knock = sender_now() + KNOCK_PERIOD;
        }
    }
    run_in_jvm(session, switch_off);
    return NULL;
}

void session_begin(struct session *session)
{
    if (trace_request_has(&session->request, ACTIVITY_ALLOC))
        allocations_begin(session);
    if (trace_request_has(&session->request, ACTIVITY_THROW))
        throws_begin(session);
    if (trace_request_has(&session->request, ACTIVITY_MONITOR))
        locks_begin(session);
    if (trace_request_has(&session->request, ACTIVITY_HEAP_SHOT))
        heap_shot_announce(session);
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve, session) == 0) {
        pthread_detach(thread);
        return;
    }
    sender_note(&session->sender, "the JVM is not traced, as our agent could not start a thread",
                "Raise the limit on processes (ulimit -u).");
    switch_off(session, NULL);
}

static void JNICALL on_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
    (void)jni;
    (void)thread;
    struct session *session = session_of(jvmti);
    if (session)
        session_begin(session);
}

static void JNICALL on_end(jvmtiEnv *jvmti, JNIEnv *jni)
{
    struct session *session = session_of(jvmti);
    if (!session)
        return;
    pthread_mutex_lock(&session->lock);
    if (trace_request_has(&session->request, ACTIVITY_HEAP_SHOT) && !session->has_ended &&
        sender_link_knock(&session->sender))
        heap_shot_take(session, jni, "at exit");
    session->has_ended = true;
    pthread_mutex_unlock(&session->lock);
    sums_close(&session->sums);
}

static bool connect_to_jvm(struct session *session)
{
    static const jvmtiEventCallbacks callbacks = {
        .VMInit = on_start,
        .VMDeath = on_end,
        .Exception = throws_on_throw,
        .MonitorContendedEnter = locks_on_wait,
        .MonitorContendedEntered = locks_on_entry,
        .GarbageCollectionStart = pauses_on_start,
        .GarbageCollectionFinish = pauses_on_finish,
        .SampledObjectAlloc = allocations_on_sample,
    };
    JavaVM *vm = session->vm;
    if ((*vm)->GetEnv(vm, (void **)&session->jvmti, JVMTI_VERSION_1_2) != JNI_OK)
        return false;
    jvmtiEnv *jvmti = session->jvmti;
    return (*jvmti)->SetEnvironmentLocalStorage(jvmti, session) == JVMTI_ERROR_NONE &&
           (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) == JVMTI_ERROR_NONE &&
           stacks_prepare(session) && session_listen(session, JVMTI_EVENT_VM_DEATH) &&
           session_listen(session, JVMTI_EVENT_VM_INIT);
}

struct session *session_new(JavaVM *vm, struct trace_request request, const char *recorder)
{
    struct session *session = aligned_alloc(alignof(struct session), sizeof *session);
    if (!session)
        return NULL;
    memset(session, 0, sizeof *session);
    session->vm = vm;
    session->request = request;
    session->sender.anchor = &session->anchor;
    session->sums.sender = &session->sender;
    memcpy(session->anchor.recorder, recorder, strnlen(recorder, CHANNEL_RECORDER_SIZE - 1));
    if (!sender_is_heard(&session->sender)) {
        free(session);
        return NULL;
    }
    if (!connect_to_jvm(session)) {
        sender_note(&session->sender, "the JVM is not traced, as its JVMTI refused our agent",
                    "Use a HotSpot from JDK 8 to 25.");
        return NULL;
    }
    if (trace_request_has(&request, ACTIVITY_THROW))
        throws_prepare(session);
    pauses_begin(session);
    return session;
}
