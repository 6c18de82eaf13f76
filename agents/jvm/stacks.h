/* The calling thread's Java frames, as a path. */
#pragma once

#include "session.h"

bool stacks_prepare(struct session *session);

/*
 * 0 if it has none. Of a very deep stack, the innermost frames. `thread` is the event's. NULL would
 * mean the same to JVMTI, but JDK 21 then holds up the switches of all virtual threads meanwhile.
 */
uint32_t stacks_path(struct session *session, JNIEnv *jni, jthread thread);
