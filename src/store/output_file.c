#include "store/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

#define PRIVATE_MODE 0600

static struct error *cannot_write(const char *path, int number)
{
    return error_with_fix(error_from_errno(number, "cannot write '%s'", path),
                          "Choose another file with -o.");
}

static int create(const char *path)
{
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, PRIVATE_MODE);
}

static struct error *set_aside(struct output_file *file)
{
    int folder_length = (int)(path_basename(file->path) - file->path);
    AUTO_FREE char *aside = text_format("%.*s.jitsight-XXXXXX", folder_length, file->path);
    AUTO_CLOSE int placeholder = mkostemp(aside, O_CLOEXEC);
    if (placeholder < 0)
        return cannot_write(file->path, errno);
    if (rename(file->path, aside) != 0) {
        int number = errno;
        unlink(aside);
        return cannot_write(file->path, number);
    }
    file->set_aside = text_copy(aside);
    return NULL;
}

/* Such a name is a link to what the shell has opened, and must not be moved aside. */
static bool names_a_descriptor(const char *path)
{
    return text_starts_with(path, "/dev/std") || text_starts_with(path, "/dev/fd/") ||
           text_starts_with(path, "/proc/");
}

bool output_file_is_stream(const char *path)
{
    struct stat status;
    return names_a_descriptor(path) || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

/* Root often records in the folder of the target's user, who could leave a link to a disk there. */
static struct error *open_stream(struct output_file *file)
{
    AUTO_CLOSE int entry = file_open_handle(-1, file->path, O_NOFOLLOW);
    struct stat status;
    if (entry < 0 || fstat(entry, &status) != 0)
        return cannot_write(file->path, errno);
    bool is_link = S_ISLNK(status.st_mode);
    if (geteuid() == 0 && status.st_uid != 0 && !names_a_descriptor(file->path) &&
        !S_ISCHR(status.st_mode) && !S_ISDIR(status.st_mode))
        return error_with_fix(
            error_new("will not write to '%s', another user's link or special file", file->path),
            "Remove it, or choose another file with -o.");
    AUTO_FREE char *same_entry = text_format("/proc/self/fd/%d", entry);
    /* Opening a pipe that nobody reads must fail, not wait. */
    file->descriptor =
        open(is_link ? file->path : same_entry, O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (file->descriptor < 0)
        return cannot_write(file->path, errno);
    fcntl(file->descriptor, F_SETFL, O_APPEND);
    return NULL;
}

struct error *output_file_open(const char *path, struct output_file *file)
{
    *file = (struct output_file){.descriptor = -1, .path = path};
    struct stat status;
    if (strcmp(path, "-") == 0)
        return error_with_fix(error_new("cannot record to standard output, which is the program's"),
                              "Name a file or a named pipe with -o.");
    if (output_file_is_stream(path))
        return open_stream(file);
    if (lstat(path, &status) == 0)
        TRY(set_aside(file));
    file->descriptor = create(path);
    file->created = file->descriptor >= 0;
    if (file->created)
        return NULL;
    int number = errno;
    output_file_abandon(file);
    return cannot_write(path, number);
}

static void move_earlier_file(struct output_file *file, const char *path)
{
    if (file->set_aside && rename(file->set_aside, path) != 0)
        warn_user("cannot keep the earlier recording as '%s': %s. It is now '%s'.", path,
                  strerror(errno), file->set_aside);
    free(file->set_aside);
    file->set_aside = NULL;
}

void output_file_commit(struct output_file *file)
{
    AUTO_FREE char *old = text_format("%s.old", file->path);
    move_earlier_file(file, old);
}

void output_file_abandon(struct output_file *file)
{
    if (file->created)
        unlink(file->path);
    file->created = false;
    move_earlier_file(file, file->path);
    close_descriptor_at(&file->descriptor);
}

static bool write_again(const struct output_file *file, off_t size)
{
    AUTO_CLOSE int copy = create(file->path);
    for (off_t offset = 0; offset < size;) {
        if (copy < 0 || sendfile(copy, file->descriptor, &offset, size - offset) <= 0)
            return false;
    }
    return true;
}

struct error *output_file_close(struct output_file *file)
{
    struct error *error = NULL;
    struct stat status;
    if (file->created && fstat(file->descriptor, &status) == 0 && status.st_nlink == 0 &&
        !write_again(file, status.st_size))
        error = error_with_context(cannot_write(file->path, errno), "the recording was deleted");
    if (close(file->descriptor) != 0 && !error)
        error = cannot_write(file->path, errno);
    *file = (struct output_file){.descriptor = -1};
    return error;
}
