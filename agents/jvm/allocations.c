#include "allocations.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

#include "base/clock.h"
#include "base/file.h"
#include "names.h"
#include "stacks.h"

#define FIRST_SAMPLING_VERSION 11
#define FIRST_FAIR_VERSION 25
#define HANDOVER_TIME (2 * SECOND)
#define HANDOVER_NAP (20 * MILLISECOND)
#define METHOD_BYTES 128
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

static jint interval_of(const struct session *session)
{
    return (jint)MIN(session->request.interval, INT32_MAX);
}

/* From JDK 9, that of the JDK. */
static jint version_of(jvmtiEnv *jvmti)
{
    jint version;
    if ((*jvmti)->GetVersionNumber(jvmti, &version) != JVMTI_ERROR_NONE)
        return 0;
    return (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
}

/* The session of the recorder before may not have noticed yet that it is alone. */
static bool take_sampler(struct session *session)
{
    static const jvmtiCapabilities wanted = {.can_generate_sampled_object_alloc_events = 1};
    uint64_t deadline = sender_now() + (session->is_injected ? HANDOVER_TIME : 0);
    while (!session_add_capabilities(session, &wanted)) {
        if (sender_now() >= deadline)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = HANDOVER_NAP}, NULL);
    }
    return true;
}

void allocations_begin(struct session *session)
{
    jvmtiEnv *jvmti = session->jvmti;
    jint interval = interval_of(session);
    if (version_of(jvmti) < FIRST_SAMPLING_VERSION) {
        sender_note(&session->sender, "allocations are not traced: this JVM cannot sample them",
                    "Use JDK 11 or later for --trace alloc.");
    } else if (!take_sampler(session) ||
               (*jvmti)->SetHeapSamplingInterval(jvmti, interval) != JVMTI_ERROR_NONE ||
               !session_listen(session, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC)) {
        sender_note(&session->sender,
                    "allocations are not traced: the JVM lets only one agent sample them",
                    "Run it without the other profiler.");
    } else {
        char method[METHOD_BYTES];
        bool is_round = interval % KIB == 0;
        snprintf(method, sizeof method, "one sample in %zu %s%s", interval / (is_round ? KIB : 1),
                 is_round ? "KiB" : "bytes",
                 version_of(jvmti) < FIRST_FAIR_VERSION
                     ? ", which this JDK skews where small and large objects mix"
                     : "");
        sender_coverage(&session->sender, ACTIVITY_ALLOC, COVERAGE_SAMPLED, method);
    }
}

void JNICALL allocations_on_sample(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object,
                                   jclass class, jlong size)
{
    (void)object;
    struct session *session = session_of(jvmti);
    if (!session || size <= 0)
        return;
    /* The gaps between samples are exponential, so this many objects stand behind one. */
    double weight = -1 / expm1(-(double)size / interval_of(session));
    /* Rounding up by chance keeps the count unbiased where the weight is near 1. */
    uint64_t now = sender_now();
    double chance = ldexp((double)(now * GOLDEN_RATIO >> 32), -32);
    sums_add(&session->sums, (struct sender_activity){.kind = ACTIVITY_ALLOC,
                                                      .start = now,
                                                      .count = (uint64_t)(weight + chance),
                                                      .bytes = llround(weight * (double)size),
                                                      .name = names_of_class(session, class),
                                                      .path = stacks_path(session, jni, thread)});
}
