/* The ways into the JVM's agent, which is only loaded for --trace. */
#include <stdlib.h>

#include "session.h"

/* It never fails, since that would end the JVM. */
/* NOLINTNEXTLINE(readability-non-const-parameter): jvmti.h declares it so. */
JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
    (void)options;
    (void)reserved;
    /* A program may hand its own arguments to a child that has the agent from elsewhere too. */
    static bool is_loaded;
    const char *recorder = secure_getenv(CHANNEL_VARIABLE);
    if (recorder && !is_loaded)
        session_new(vm, trace_request_read(secure_getenv(ACTIVITY_VARIABLE)), recorder);
    is_loaded = true;
    return JNI_OK;
}

/* `options` is a request, with the recorder's names in the place of the pattern. */
/* NOLINTNEXTLINE(readability-non-const-parameter): jvmti.h declares it so. */
JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved)
{
    (void)reserved;
    struct trace_request request = trace_request_read(options);
    const char *recorder = request.call_pattern;
    request.call_pattern = "";
    struct session *session = session_new(vm, request, recorder);
    if (!session)
        return JNI_ERR;
    session->is_injected = true;
    session_begin(session);
    return JNI_OK;
}
