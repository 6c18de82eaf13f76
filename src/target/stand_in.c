#include "target/stand_in.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stdlib.h>

#include "base/alloc.h"

/* Room for the two dots and a few threads. `readdir` would have the kernel list a thousand. */
#define LISTING_BYTES 512

pid_t stand_in_find(pid_t pid)
{
    AUTO_FREE char *path = text_format("/proc/%d/task", pid);
    AUTO_CLOSE int directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    alignas(struct dirent64) char listing[LISTING_BYTES];
    ssize_t size = directory < 0 ? 0 : getdents64(directory, listing, sizeof listing);
    for (ssize_t at = 0; at < size;) {
        const struct dirent64 *entry = (const void *)(listing + at);
        pid_t tid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (tid > 0 && tid != pid)
            return tid;
        at += entry->d_reclen;
    }
    return 0;
}
