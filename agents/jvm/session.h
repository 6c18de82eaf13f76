/*
 * All that the agent does for one recorder. Each session has a JVMTI environment of its own. Once
 * the recorder has gone it is switched off, but never freed, since a callback may still be running.
 */
#pragma once

#include <jvmti.h>

#include "common/paths.h"
#include "pauses.h"
#include "sender_request.h"
#include "sums.h"

struct session {
    JavaVM *vm;
    jvmtiEnv *jvmti;
    struct trace_request request;
    bool is_injected;
    struct sender sender;
    struct channel_anchor anchor; /* names the recorder */

    struct paths paths;
    jvmtiFrameInfo *_Atomic spare_frames; /* for the next walk; or NULL */
    struct pair_table type_names;
    struct pair_table throw_sites;
    struct pair_table handlers;
    struct sums sums;
    struct pauses pauses;

    pthread_mutex_t lock; /* keeps the JVM from ending under the session's own thread */
    bool has_ended;
};

/* NULL if this JVM will not have us, or the recorder does not answer. */
struct session *session_new(JavaVM *vm, struct trace_request request, const char *recorder);

/* For a JVM that runs already. One that is starting calls it by itself. */
void session_begin(struct session *session);

/* NULL if the JVM does not say. */
struct session *session_of(jvmtiEnv *jvmti);

/* `wanted` must be static: the JVM reads its unnamed bits, which nothing else is sure to clear. */
static inline bool session_add_capabilities(struct session *session,
                                            const jvmtiCapabilities *wanted)
{
    return (*session->jvmti)->AddCapabilities(session->jvmti, wanted) == JVMTI_ERROR_NONE;
}

static inline bool session_listen(struct session *session, jvmtiEvent event)
{
    return (*session->jvmti)->SetEventNotificationMode(session->jvmti, JVMTI_ENABLE, event, NULL) ==
           JVMTI_ERROR_NONE;
}

/* For what a successful call returned. NULL is allowed. */
static inline void jvmti_free(jvmtiEnv *jvmti, void *memory)
{
    if (memory)
        (*jvmti)->Deallocate(jvmti, memory);
}
