#include "record/scratch_directory.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"

char *scratch_directory_make(void)
{
    const char *parents[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        if (!parents[i] || parents[i][0] != '/')
            continue;
        char *path = text_format("%s/jitsight-XXXXXX", parents[i]);
        if (mkdtemp(path))
            return path;
        free(path);
    }
    return NULL;
}

void scratch_directory_remove(char *path)
{
    DIR *directory = path ? opendir(path) : NULL;
    if (directory) {
        for (const struct dirent *entry; (entry = readdir(directory));)
            unlinkat(dirfd(directory), entry->d_name, 0);
        closedir(directory);
        rmdir(path);
    }
    free(path);
}
