/* A library that starts as libgpg-error does: the first malloc comes under a lock of libc's. */
#include <dlfcn.h>
#include <libintl.h>
#include <stdio.h>
#include <unistd.h>

#define PATIENCE_SECONDS 20

__attribute__((constructor)) static void start(void)
{
    bindtextdomain("early", "/nonexistent");
}

__attribute__((destructor)) static void finish(void)
{
    const char *error = dlerror();
    alarm(PATIENCE_SECONDS);
    textdomain("middle"); /* a spoilt lock may still be taken once */
    printf("%s, %s\n", textdomain("late"), error ? error : "no error");
}
