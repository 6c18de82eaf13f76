#include "perf_data/binaries.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "target/mapping_path.h"

#define VDSO "[vdso]"
#define NARROW_VDSO "[vdso32]"
#define ARCHIVE_FIX                                                                            \
    "Open the recording where it was made, or run `perf archive` there and unpack its result " \
    "into ~/.debug."
#define BUILD_ID_FIX "Record to a file with `perf record --buildid-all`, or with --buildid-mmap."

static bool may_be_binary(const char *path)
{
    if (text_starts_with(path, "//anon") || mapping_path_is_shared_memory(path))
        return false;
    /* .NET maps its precompiled assemblies, and names their code as a JIT does. */
    if (text_ends_with(path, ".dump") || text_ends_with(path, ".dll"))
        return false;
    return *path == '/' || strcmp(path, VDSO) == 0;
}

/* The files of /proc have no size, so that a forged path cannot lead into a process. */
static int open_file(const char *path, struct stat *status)
{
    int descriptor = file_open_regular(-1, path, 0);
    if (descriptor >= 0 && (fstat(descriptor, status) != 0 || status->st_size == 0)) {
        close_descriptor_at(&descriptor);
        errno = ENOEXEC;
    }
    return descriptor;
}

static void keep_if_it_matches(struct image *image, const struct perf_build_id *id)
{
    const struct binary_info *info = image->binary ? binary_info(image->binary) : NULL;
    if (info && !perf_build_id_matches(id, info->build_id, info->build_id_size)) {
        binary_release(image->binary);
        image->binary = NULL;
    }
}

static void try_file(struct image *image, const char *path, const struct perf_build_id *id)
{
    struct stat status;
    int descriptor = image->binary ? -1 : open_file(path, &status);
    if (descriptor < 0) {
        image->open_failure = errno == EMFILE && !image->binary ? EMFILE : 0;
        return;
    }
    error_free(binary_open(descriptor, image->path, -1, &image->binary));
    keep_if_it_matches(image, id);
}

/* The id's length is not always recorded: 20 bytes are SHA-1's, 16 MD5's, and 8 lld's own. */
static void try_cache(struct image *image, const struct perf_build_id *id)
{
    static const size_t sizes[] = {PERF_BUILD_ID_BYTES, 16, 8};
    const char *chosen = getenv("PERF_BUILDID_DIR");
    const char *home = getenv("HOME");
    for (size_t i = 0; i < COUNT_OF(sizes) && (chosen || home); i++) {
        CLEANUP(buffer_free) struct buffer path = {0};
        buffer_add_format(&path, "%s%s/.build-id/%02x/", chosen ? chosen : home,
                          chosen ? "" : "/.debug", id->bytes[0]);
        for (size_t at = 1; at < sizes[i]; at++)
            buffer_add_format(&path, "%02x", id->bytes[at]);
        buffer_add_text(&path, strcmp(image->path, VDSO) == 0 ? "/vdso" : "/elf");
        try_file(image, buffer_text(&path), id);
    }
}

static void open_our_vdso(struct image *image)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    const Elf64_Ehdr *ours = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (ours)
        error_free(binary_open_image(ours,
                                     ours->e_shoff + (size_t)ours->e_shnum * ours->e_shentsize,
                                     image->path, &image->binary));
}

static struct error *open_by_build_id(struct image *image, const struct perf_build_id *id)
{
    if (strcmp(image->path, VDSO) == 0) {
        open_our_vdso(image);
        keep_if_it_matches(image, id);
    } else {
        try_file(image, image->path, id);
    }
    try_cache(image, id);
    if (image->binary)
        return NULL;
    return error_with_fix(error_new("no file here has the build id that perf recorded"),
                          image->open_failure ? FILE_LIMIT_FIX : ARCHIVE_FIX);
}

/* An inode's number is soon used again, but then with a new generation. */
static bool is_same_inode(int descriptor, const struct stat *status,
                          const struct perf_header *header, const struct perf_mapping *mapping)
{
    long generation = 0;
    if (status->st_ino != mapping->inode ||
        (header->end_date && status->st_ctime > header->end_date))
        return false;
    if (mapping->generation && ioctl(descriptor, FS_IOC_GETVERSION, &generation) == 0)
        return (uint32_t)generation == (uint32_t)mapping->generation;
    return perf_header_is_of_this_host(header);
}

static struct error *open_by_inode(struct image *image, const struct perf_header *header,
                                   const struct perf_mapping *mapping)
{
    struct stat status;
    AUTO_CLOSE int descriptor = mapping->inode ? open_file(image->path, &status) : -1;
    if (descriptor < 0 && mapping->inode && errno == EMFILE)
        return error_with_fix(error_from_errno(EMFILE, "cannot open the file"), FILE_LIMIT_FIX);
    if (descriptor < 0 || !is_same_inode(descriptor, &status, header, mapping))
        return error_with_fix(error_new("perf recorded no build id for it, and no file here is "
                                        "surely the one that was mapped"),
                              BUILD_ID_FIX);
    return binary_open(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), image->path, -1, &image->binary);
}

/* A 32-bit program's has the same path as the other, but a 64-bit perf lists it by its own name. */
static bool is_narrow_vdso(const struct perf_mapping *mapping)
{
    return mapping->start <= UINT32_MAX && strcmp(mapping->path, VDSO) == 0;
}

static struct perf_build_id find_build_id(const struct perf_header *header,
                                          const struct perf_mapping *mapping)
{
    if (mapping->build_id.is_known)
        return mapping->build_id;
    bool is_narrow_machine = header->machine && !strstr(header->machine, "64");
    return perf_header_build_id(
        header, is_narrow_vdso(mapping) && !is_narrow_machine ? NARROW_VDSO : mapping->path);
}

static void open_image(struct image *image, const struct perf_header *header,
                       struct journal *journal, const struct perf_mapping *mapping)
{
    struct perf_build_id id = find_build_id(header, mapping);
    if (id.is_known) {
        image->trouble = open_by_build_id(image, &id);
        return;
    }
    if (strcmp(image->path, VDSO) == 0 && !is_narrow_vdso(mapping) &&
        perf_header_is_of_this_host(header)) {
        open_our_vdso(image);
        return;
    }
    image->trouble = open_by_inode(image, header, mapping);
    if (image->binary && !header->end_date)
        journal_note(journal,
                     "the input has neither build ids nor a date, so a binary that was "
                     "overwritten since would give wrong names",
                     BUILD_ID_FIX);
}

static struct image *find_image(struct past_binaries *binaries, const struct perf_mapping *mapping,
                                bool is_data, bool *added)
{
    uint64_t numbers[] = {mapping->inode, mapping->generation, is_data, is_narrow_vdso(mapping)};
    struct buffer *key = &binaries->key;
    key->size = 0;
    buffer_add(key, numbers, sizeof numbers);
    buffer_add(key, mapping->build_id.bytes, sizeof mapping->build_id.bytes);
    buffer_add_text(key, mapping->path);
    struct images *images = &binaries->images;
    uint32_t number = interner_add(&images->identities, key->bytes, key->size, added);
    if (*added) {
        struct image image = {.path = text_copy(mapping->path), .number = number};
        vector_push(&images->all, bytes_copy(&image, sizeof image));
    }
    return images->all.items[number - 1];
}

struct mapping past_binaries_resolve(struct past_binaries *binaries,
                                     const struct perf_header *header, struct journal *journal,
                                     const struct perf_mapping *mapping)
{
    bool added;
    struct image *image = find_image(binaries, mapping, false, &added);
    if (added && may_be_binary(mapping->path))
        open_image(image, header, journal, mapping);
    uint64_t address = 0;
    uint64_t offset = *mapping->path == '/' ? mapping->offset : 0;
    if (image->binary && !binary_address_of_mapping(image->binary, offset, &address))
        image = find_image(binaries, mapping, true, &added);
    return (struct mapping){.start = mapping->start,
                            .end = mapping->start + mapping->size,
                            .bias = mapping->start - address,
                            .image = image};
}

void past_binaries_free(struct past_binaries *binaries)
{
    images_free(&binaries->images);
    buffer_free(&binaries->key);
}
