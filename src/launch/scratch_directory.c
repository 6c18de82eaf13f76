#include "launch/scratch_directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

/* `sudo -E` keeps the TMPDIR of a user, who could put a link in the place of our folder. */
static const char *chosen_parent(void)
{
    const char *path = getenv("TMPDIR");
    struct stat status;
    bool is_foreign = path && geteuid() == 0 && lstat(path, &status) == 0 && status.st_uid != 0;
    return is_foreign ? NULL : path;
}

char *scratch_directory_make(void)
{
    const char *parents[] = {chosen_parent(), "/tmp", "/dev/shm"};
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
    int folder = path ? open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC) : -1;
    DIR *directory = folder < 0 ? NULL : fdopendir(folder);
    if (directory) {
        for (const struct dirent *entry; (entry = readdir(directory));)
            unlinkat(dirfd(directory), entry->d_name, 0);
        closedir(directory);
        rmdir(path);
    }
    free(path);
}
