/* A C program that runs the plug-in which it is given. With OWN_MALLOC it defines malloc itself. */
#include <dlfcn.h>
#include <stddef.h>

#ifdef OWN_MALLOC
void *__libc_malloc(size_t size);
void *malloc(size_t size);

void *malloc(size_t size)
{
    return __libc_malloc(size);
}
#endif

int main(int count, char **words)
{
    void *plugin = count > 1 ? dlopen(words[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    int (*run)(void) = plugin ? (int (*)(void))dlsym(plugin, "run") : NULL;
    return run ? run() : 1;
}
