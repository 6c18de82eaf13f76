/* Loads a library, prints where it is, runs it for some seconds and unloads it. */
#include <dlfcn.h>

#include "steps.h"

static FRAME void use_library(char **path_and_seconds)
{
    void *library = dlopen(path_and_seconds[0], RTLD_NOW);
    if (!library)
        errx(EXIT_FAILURE, "%s", dlerror());
    void (*run)(double) = dlsym(library, "plugin_run");
    printf("%p\n", (void *)run);
    run(atof(path_and_seconds[1]));
    dlclose(library);
}

int main(int argc, char **argv)
{
    static const struct step steps[] = {{"use", 2, use_library}, {0}};
    return run_steps(steps, argc, argv);
}
