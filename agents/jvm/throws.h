/*
 * Every exception, once. The JVM tells of one again whenever a `finally`, a `synchronized` block
 * or native code passes it on, and those are left out.
 */
#pragma once

#include "session.h"

/* HotSpot grants what this needs only while it loads its agents. */
void throws_prepare(struct session *session);
void throws_begin(struct session *session);

void JNICALL throws_on_throw(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jmethodID method,
                             jlocation position, jobject exception, jmethodID catcher,
                             jlocation handler);
