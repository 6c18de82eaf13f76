#include "base/search_path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

static bool is_program(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

bool search_path_has(const char *program)
{
    if (strchr(program, '/'))
        return is_program(program);
    const char *folders = getenv("PATH");
    for (folders = folders ? folders : "/bin:/usr/bin"; *folders; folders += *folders == ':') {
        int length = (int)strcspn(folders, ":");
        AUTO_FREE char *path = text_format("%.*s%s%s", length, folders, length ? "/" : "", program);
        if (is_program(path))
            return true;
        folders += length;
    }
    return false;
}
