#include "serve/http_library.h"

#include <dlfcn.h>
#include <stdbool.h>

#define LIBRARY_FILE "libmicrohttpd.so.12"

static struct error *failure(const char *reason)
{
    return error_with_fix(error_new("cannot start the server: %s", reason),
                          "Install libmicrohttpd12, or use 'jitsight export --to html'.");
}

static void *find(void *handle, const char *name, bool *is_whole)
{
    void *function = dlsym(handle, name);
    *is_whole &= function != NULL;
    return function;
}

struct error *http_library_load(struct http_library *library)
{
    void *handle = dlopen(LIBRARY_FILE, RTLD_NOW | RTLD_NODELETE);
    if (!handle)
        return failure(dlerror());
    bool is_whole = true;
#define FIND(name) library->name = find(handle, "MHD_" #name, &is_whole);
    HTTP_LIBRARY_FUNCTIONS(FIND)
    dlclose(handle);
    return is_whole ? NULL : failure(LIBRARY_FILE " is too old");
}
