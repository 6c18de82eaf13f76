#include "base/search_path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

#define USUAL_PATH "/bin:/usr/bin" /* glibc's, where the variable is not set */

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *search_path_find(const char *program)
{
    if (strchr(program, '/'))
        return is_program(program) ? realpath(program, NULL) : NULL;
    const char *variable = getenv("PATH");
    AUTO_FREE char *folders = text_copy(variable ? variable : USUAL_PATH);
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *path = text_format("%s/%s", *folder ? folder : ".", program);
        if (is_program(path))
            return realpath(path, NULL);
    }
    return NULL;
}

bool search_path_has(const char *program)
{
    AUTO_FREE char *path = search_path_find(program);
    return path != NULL;
}
