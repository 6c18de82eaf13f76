/* Live objects by type, and which types hold them. A shot causes no collection. */
#pragma once

#include "session.h"

void heap_shot_announce(struct session *session);

void heap_shot_take(struct session *session, JNIEnv *jni, const char *reason);
