#include "target/file_view.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "target/permissions.h"
#include "target/procfs.h"
#include "target/task_rights.h"

#define NO_USER ((uid_t)-1)
#define READS_ALL (UINT64_C(1) << CAP_DAC_OVERRIDE | UINT64_C(1) << CAP_DAC_READ_SEARCH)

struct file_view file_view_of(const struct process *process)
{
    struct file_view view = {process->pid, NO_USER, .has_own_root = process->root >= 0};
    struct task_rights rights;
    bool is_known = task_rights_read(process->pid, &rights);
    uid_t first_user = process->first_user || !is_known ? process->first_user : rights.uids[0];
    if (is_known && first_user && first_user != rights.file_uid)
        return view;
    if (is_known)
        view.user = rights.file_uid;
    /* Only root's capabilities count: in a user namespace, anyone has them. */
    if (is_known && view.user == 0 && rights.capabilities & READS_ALL)
        view.has_our_rights = true;
    else if (geteuid() != 0 && (is_known ? view.user : process->uid) == geteuid())
        view.has_our_rights = !permissions_has_capability(CAP_DAC_OVERRIDE) &&
                              !permissions_has_capability(CAP_DAC_READ_SEARCH);
    return view;
}

static bool is_allowed(int descriptor, uid_t user, mode_t as_owner, mode_t as_others)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return false;
    mode_t needed = status.st_uid == user ? as_owner : as_others;
    return (status.st_mode & needed) == needed;
}

static int open_step_by_step(int root, const char *path, uid_t user)
{
    AUTO_FREE char *copy = text_copy(path);
    AUTO_CLOSE int folder = openat(root, root == AT_FDCWD ? "/" : ".", O_PATH | O_CLOEXEC);
    int depth = 0;
    for (char *rest = copy; is_allowed(folder, user, S_IXUSR, S_IXGRP | S_IXOTH);) {
        const char *name = strsep(&rest, "/");
        if (!rest)
            return file_open_regular(folder, name, O_NOFOLLOW);
        if (!*name || strcmp(name, ".") == 0)
            continue;
        depth += strcmp(name, "..") == 0 ? -1 : 1;
        if (depth < 0)
            break;
        int inner = openat(folder, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        close(folder);
        folder = inner;
    }
    return -1;
}

int file_view_open_below(const struct file_view *view, int root, const char *path)
{
    if (view->has_our_rights)
        return file_open_regular(root, path, 0);
    int descriptor = open_step_by_step(root < 0 ? AT_FDCWD : root, path, view->user);
    if (!is_allowed(descriptor, view->user, S_IRUSR, S_IRGRP | S_IROTH))
        close_descriptor_at(&descriptor);
    return descriptor;
}

int file_view_open(const struct file_view *view, const char *path)
{
    AUTO_CLOSE int root = -1;
    if (path[0] != '/' || (view->has_own_root && !procfs_open_root(view->pid, &root)))
        return -1;
    return file_view_open_below(view, root, path);
}
