#include "target/images.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "target/file_view.h"
#include "target/loaded_elf.h"
#include "target/mapping_path.h"

#define VDSO_LIMIT MIB

/* `added` says whether the image is new, and so still without its binary. */
static struct image *find_image(struct images *images, const struct raw_mapping *raw,
                                const char *version, bool *added)
{
    AUTO_FREE char *identity =
        text_format("%" PRIx64 " %" PRIx64 " %s %s", raw->device, raw->inode, version, raw->path);
    uint32_t number = interner_add(&images->identities, identity, strlen(identity), added);
    if (*added) {
        struct image image = {.path = text_copy(raw->path),
                              .number = number,
                              .device = raw->device,
                              .inode = raw->inode};
        vector_push(&images->all, bytes_copy(&image, sizeof image));
    }
    return images->all.items[number - 1];
}

/* The kernel has one for each word size, and ours outlives a brief process. */
static struct image *find_vdso(struct images *images, struct process *process,
                               const struct raw_mapping *raw)
{
    bool like_ours = raw->start > UINT32_MAX;
    bool added;
    struct image *image = find_image(images, raw, like_ours ? "64" : "32", &added);
    if (image->binary || raw->size > VDSO_LIMIT)
        return image;
    AUTO_FREE uint8_t *bytes = allocate(raw->size);
    struct memory ours = memory_of_process(getpid());
    if ((like_ours && memory_read(&ours, getauxval(AT_SYSINFO_EHDR), bytes, raw->size)) ||
        memory_read(&process->memory, raw->start, bytes, raw->size))
        error_free(binary_open_image(bytes, raw->size, raw->path, &image->binary));
    return image;
}

/* Takes the descriptor. */
static int keep_if_mapped(int descriptor, const struct raw_mapping *raw)
{
    struct stat status;
    if (descriptor >= 0 && (fstat(descriptor, &status) != 0 || status.st_ino != raw->inode)) {
        close_descriptor_at(&descriptor);
        errno = ESTALE;
    }
    return descriptor;
}

/*
 * Device numbers differ between a mapping and its file on overlayfs and btrfs. But a process can
 * choose the inode of a file of its own, so that alone opens only what the process could read.
 */
static int open_by_path(const struct process *process, int root, const struct raw_mapping *raw)
{
    int descriptor = keep_if_mapped(file_open_regular(root, raw->path, 0), raw);
    struct stat status;
    if (descriptor < 0 || !process->first_user || process->first_user == geteuid() ||
        (fstat(descriptor, &status) == 0 && status.st_dev == raw->device))
        return descriptor;
    close(descriptor);
    struct file_view view = file_view_of(process);
    descriptor = keep_if_mapped(file_view_open_below(&view, root, raw->path), raw);
    errno = EACCES;
    return descriptor;
}

/* Keeps the errno of the first try, which is the one that a user can act on. */
static int open_mapped_file(struct process *process, const struct raw_mapping *raw)
{
    int descriptor = open_by_path(process, process->root, raw);
    if (descriptor >= 0)
        return descriptor;
    int first_errno = errno;
    process_refresh(process);
    AUTO_FREE char *by_range = text_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, process->pid,
                                           raw->start, raw->start + raw->size);
    AUTO_FREE char *program = text_format("/proc/%d/exe", process->pid);
    const char *links[] = {by_range, program};
    descriptor = open_by_path(process, process->root, raw);
    if (descriptor < 0)
        descriptor = open_by_path(process, -1, raw);
    for (size_t i = 0; descriptor < 0 && i < COUNT_OF(links); i++)
        descriptor = keep_if_mapped(file_open_regular(-1, links[i], 0), raw);
    errno = first_errno;
    return descriptor;
}

static bool is_elf(int descriptor)
{
    char magic[SELFMAG];
    return file_read_at(descriptor, 0, magic, SELFMAG) == SELFMAG &&
           memcmp(magic, ELFMAG, SELFMAG) == 0;
}

static uint64_t inode_key(const struct raw_mapping *raw)
{
    return raw->inode ^ raw->device << 40;
}

/* A file that was deleted or replaced since it was mapped, or that we may not open. */
static struct image *find_unopened_file(struct images *images, struct process *process,
                                        const struct raw_mapping *raw, int number)
{
    /* We hold the file of every binary open, so its inode cannot have gone to another. */
    struct image *image = map_get_pointer(&images->newest, inode_key(raw));
    if (image && image->device == raw->device && image->inode == raw->inode)
        return image;
    bool added;
    image = find_image(images, raw, "unopened", &added);
    if (!added)
        return image;
    image->open_failure = number;
    CLEANUP(buffer_free) struct buffer file = {0};
    AUTO_FREE char *path = mapping_path_without_deletion(raw->path);
    if (loaded_elf_rebuild(&process->memory, raw, &file))
        image->trouble = binary_open_image(file.bytes, file.size, path, &image->binary);
    else if (number == ENOENT || number == ESTALE)
        image->trouble = mapping_path_is_shared_memory(raw->path)
                             ? NULL
                             : error_with_fix(error_new("the file was deleted or replaced"),
                                              "Keep it in place while the program runs.");
    else
        image->trouble = error_with_fix(
            error_from_errno(number, "cannot open the file"),
            number == EMFILE ? FILE_LIMIT_FIX : "Make it readable to the user who records.");
    return image;
}

static struct image *find_file(struct images *images, struct process *process,
                               const struct raw_mapping *raw)
{
    AUTO_CLOSE int descriptor = open_mapped_file(process, raw);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return find_unopened_file(images, process, raw, errno);
    bool added;
    if (!is_elf(descriptor))
        return find_image(images, raw, "", &added);

    /* A file that is overwritten keeps its inode. */
    AUTO_FREE char *version = text_format("%jd %jd.%ld", (intmax_t)status.st_size,
                                          (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
    struct image *image = find_image(images, raw, version, &added);
    if (added) {
        AUTO_FREE char *path = mapping_path_without_deletion(raw->path);
        image->trouble =
            binary_open(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), path, process->root, &image->binary);
        image->view = file_view_of(process);
        image->modified = MAX(status.st_mtim.tv_sec, 0) * SECOND + status.st_mtim.tv_nsec;
    }
    if (image->binary)
        map_put_pointer(&images->newest, inode_key(raw), image);
    return image;
}

struct mapping images_resolve(struct images *images, struct process *process,
                              const struct raw_mapping *raw)
{
    struct mapping mapping = {.start = raw->start, .end = raw->start + raw->size};
    bool added;
    if (strcmp(raw->path, "[vdso]") == 0)
        mapping.image = find_vdso(images, process, raw);
    else if (raw->inode && raw->path[0] == '/')
        mapping.image = find_file(images, process, raw);
    else
        mapping.image = find_image(images, raw, "", &added);

    uint64_t address = 0;
    const struct binary *binary = mapping.image->binary;
    if (binary && !binary_address_of_mapping(binary, raw->inode ? raw->offset : 0, &address))
        mapping.image = find_image(images, raw, "data", &added);
    mapping.bias = raw->start - address;
    return mapping;
}

void images_free(struct images *images)
{
    vector_each (image, &images->all) {
        if ((*image)->binary)
            binary_release((*image)->binary);
        error_free((*image)->trouble);
        free((*image)->path);
        free(*image);
    }
    vector_free(&images->all);
    interner_free(&images->identities);
    map_free(&images->newest);
}
