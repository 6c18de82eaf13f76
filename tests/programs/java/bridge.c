/* The native half of Bridge.java. */
#include <jni.h>

#define STEPS 200

__attribute__((noinline)) static int burn(int value)
{
    for (volatile int i = 0; i < STEPS; i++)
        value++;
    return value;
}

__attribute__((noinline)) static void call_back(JNIEnv *env, jclass bridge)
{
    static jmethodID up;
    if (!up)
        up = (*env)->GetStaticMethodID(env, bridge, "up", "()V");
    (*env)->CallStaticVoidMethod(env, bridge, up);
}

JNIEXPORT void JNICALL Java_Bridge_down(JNIEnv *env, jclass bridge)
{
    call_back(env, bridge);
}

JNIEXPORT jint JNICALL Java_Bridge_bottom(JNIEnv *env, jobject self, jint a, jlong b, jdouble c,
                                          jobject d, jint e, jint f, jint g, jint h)
{
    return burn((int)(a + b + (int)c + e + f + g + h) + (env && self && d));
}
