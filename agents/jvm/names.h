/* Methods and types under the names that the recorder gives them from outside. */
#pragma once

#include "runtime/hotspot/java_names.h"
#include "session.h"

#define UNKNOWN_TYPE "[unknown type]"

/* The texts are one block, which starts with the name and is the caller's. False without memory. */
bool names_of_method(const struct java_method *method, struct sender_function *function);

/* The line as samples have it, by the class's source map. 0 without memory. */
uint32_t names_of_line(const char *source_map, uint32_t line);

/* "java.lang.String[]", or UNKNOWN_TYPE. It lasts for ever, and equal names of a class are one. */
const char *names_of_class(struct session *session, jclass class);

const char *names_of_class_of(struct session *session, JNIEnv *jni, jobject object);

/* JVMTI's signature of a class, as the JVM itself has it. Changes it in place. */
void names_restore_signature(char *signature);
