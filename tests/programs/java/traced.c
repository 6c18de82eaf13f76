/* The native methods of Traced.java. */
#include <jni.h>

JNIEXPORT void JNICALL Java_Traced_callBack(JNIEnv *jni, jclass traced);
JNIEXPORT void JNICALL Java_Traced_raise(JNIEnv *jni, jclass traced, jthrowable exception);

/* Lets the exception of its callee pass. */
JNIEXPORT void JNICALL Java_Traced_callBack(JNIEnv *jni, jclass traced)
{
    (*jni)->CallStaticVoidMethod(jni, traced,
                                 (*jni)->GetStaticMethodID(jni, traced, "calledBack", "()V"));
    (*jni)->ExceptionCheck(jni);
}

JNIEXPORT void JNICALL Java_Traced_raise(JNIEnv *jni, jclass traced, jthrowable exception)
{
    (void)traced;
    (*jni)->Throw(jni, exception);
}
