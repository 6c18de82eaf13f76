/* The JVM's own samples of allocations, each weighted by the chance that it had of being taken. */
#pragma once

#include "session.h"

void allocations_begin(struct session *session);

void JNICALL allocations_on_sample(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object,
                                   jclass class, jlong size);
