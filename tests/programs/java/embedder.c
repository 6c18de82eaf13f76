/* embedder LIBJVM -Djava.class.path=PATH CLASS ARGUMENT...: runs a JVM on its own first thread. */
#include <dlfcn.h>
#include <jni.h>
#include <stdio.h>

#define FIRST_ARGUMENT 4

typedef jint create_vm(JavaVM **vm, void **env, void *arguments);

__attribute__((noinline)) static int run_class(JNIEnv *env, const char *name, int count,
                                               char **texts)
{
    jclass class = (*env)->FindClass(env, name);
    if (!class)
        return 1;
    jclass string = (*env)->FindClass(env, "java/lang/String");
    jobjectArray arguments = (*env)->NewObjectArray(env, count, string, NULL);
    for (int i = 0; i < count; i++)
        (*env)->SetObjectArrayElement(env, arguments, i, (*env)->NewStringUTF(env, texts[i]));
    jmethodID method = (*env)->GetStaticMethodID(env, class, "main", "([Ljava/lang/String;)V");
    (*env)->CallStaticVoidMethod(env, class, method, arguments);
    return (*env)->ExceptionCheck(env);
}

int main(int argc, char **argv)
{
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    JavaVMOption option = {.optionString = argv[2]};
    JavaVMInitArgs arguments = {.version = JNI_VERSION_1_8, .nOptions = 1, .options = &option};
    JavaVM *vm;
    void *env;
    if (((create_vm *)dlsym(library, "JNI_CreateJavaVM"))(&vm, &env, &arguments) != JNI_OK)
        return 1;
    return run_class(env, argv[3], argc - FIRST_ARGUMENT, argv + FIRST_ARGUMENT);
}
