/* Preloaded, it keeps a JVM from naming its threads, as many builds of JDK 8 never do. */
int pthread_setname_np(unsigned long thread, const char *name);

int pthread_setname_np(unsigned long thread, const char *name)
{
    (void)thread;
    (void)name;
    return 0;
}
