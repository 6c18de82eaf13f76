/* Waits to enter a `synchronized` block or method. */
#pragma once

#include "session.h"

void locks_begin(struct session *session);

void JNICALL locks_on_wait(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object);
void JNICALL locks_on_entry(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object);
