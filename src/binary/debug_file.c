#include "binary/debug_file.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <lzma.h>
#include <zlib.h>

#include "base/cursor.h"
#include "base/text.h"

#define DEBUG_DIRECTORY "/usr/lib/debug"
#define CHECKSUM_STEP (32 * KIB)
#define CHECKSUM_LIMIT (1024 * MIB)
#define MINI_LIMIT (64 * MIB)
#define MINI_STEP (256 * KIB)
#define MINI_DECODER_LIMIT (128 * MIB)

struct proof {
    const struct build_id *id;
    const struct elf_section *code; /* the binary's `.text`, or NULL */
    bool has_checksum;
    uint32_t checksum;
};

void located_file_close(struct located_file *located)
{
    elf_file_close(located->file);
    free(located->path);
    *located = (struct located_file){.root = -1};
}

static bool has_checksum(const struct elf_file *file, uint32_t wanted)
{
    uint8_t bytes[CHECKSUM_STEP];
    uLong checksum = 0;
    for (uint64_t offset = 0; offset < file->size; offset += sizeof bytes) {
        size_t size = MIN(file->size - offset, sizeof bytes);
        if (file->size > CHECKSUM_LIMIT || !elf_file_read(file, offset, bytes, size))
            return false;
        checksum = crc32(checksum, bytes, size);
    }
    return checksum == wanted;
}

static bool belongs(const struct elf_file *file, const struct proof *proof)
{
    /* A debug link may name the stripped binary itself, whose build id proves nothing. */
    if (!elf_file_section(file, ".symtab") && !elf_file_section(file, ".debug_info") &&
        !elf_file_section(file, ".debug_str") && !elf_file_section(file, ".debug_frame"))
        return false;
    /* prelink moves a binary's code, and keeps its build id. */
    const struct elf_section *code = elf_file_section_header(file, ".text");
    if (proof->code && code && code->address != proof->code->address)
        return false;
    if (proof->id->size && file->build_id.size)
        return proof->id->size == file->build_id.size &&
               memcmp(proof->id->bytes, file->build_id.bytes, proof->id->size) == 0;
    return proof->has_checksum && has_checksum(file, proof->checksum);
}

/* Takes the descriptor. */
static void try_descriptor(int descriptor, const char *path, const struct proof *proof,
                           struct located_file *found)
{
    struct elf_file *file = NULL;
    if (descriptor >= 0)
        error_free(elf_file_open(descriptor, &file));
    else if (errno == EMFILE)
        found->lacked_descriptor = true;
    if (file && belongs(file, proof)) {
        found->file = file;
        found->path = text_copy(path);
    } else {
        elf_file_close(file);
    }
}

/* Takes the path. Does nothing once a file is found. */
static void try_path(char *path, const struct proof *proof, struct located_file *found)
{
    if (!found->file)
        try_descriptor(file_open_regular(found->root, path, 0), path, proof, found);
    if (!found->file && found->root >= 0)
        try_descriptor(file_open_regular(-1, path, 0), path, proof, found);
    free(path);
}

static void try_build_id(const struct proof *proof, struct located_file *found)
{
    if (proof->id->size < 2)
        return;
    CLEANUP(buffer_free) struct buffer name = {0};
    for (size_t i = 0; i < proof->id->size; i++)
        buffer_add_format(&name, "%02x%s", proof->id->bytes[i], i ? "" : "/");
    try_path(text_format(DEBUG_DIRECTORY "/.build-id/%s.debug", buffer_text(&name)), proof, found);
}

/* With its last slash. */
static char *directory_of(const char *path)
{
    return text_copy_n(path, path_basename(path) - path);
}

static struct cursor read_link(const struct elf_file *file, const char *name, struct buffer *link)
{
    const struct elf_section *section = elf_file_section(file, name);
    if (section && elf_section_loaded_size(file, section) <= PATH_MAX)
        error_free(elf_section_load(file, section, link));
    return cursor_over(link->bytes, link->size);
}

static struct proof proof_for(const struct elf_file *binary)
{
    return (struct proof){.id = &binary->build_id, .code = elf_file_section(binary, ".text")};
}

struct located_file debug_file_find(const struct located_file *binary)
{
    struct located_file found = {.root = binary->root};
    struct proof proof = proof_for(binary->file);
    try_build_id(&proof, &found);

    CLEANUP(buffer_free) struct buffer link = {0};
    struct cursor in = read_link(binary->file, ".gnu_debuglink", &link);
    const char *name = cursor_text(&in);
    cursor_skip(&in, in.left % sizeof proof.checksum);
    proof.checksum = cursor_u32(&in);
    proof.has_checksum = true;
    if (in.failed || strchr(name, '/'))
        return found;
    AUTO_FREE char *directory = directory_of(binary->path);
    try_path(text_format("%s%s", directory, name), &proof, &found);
    try_path(text_format("%s.debug/%s", directory, name), &proof, &found);
    try_path(text_format(DEBUG_DIRECTORY "/%s%s", directory, name), &proof, &found);
    return found;
}

static struct located_file download(struct proof proof)
{
    const struct build_id *id = proof.id;
    struct located_file found = {.root = -1};
    const char *servers = getenv("DEBUGINFOD_URLS");
    if (!servers || !*servers || id->size == 0)
        return found;
    /* Loaded only now, because it brings curl and some thirty other libraries. */
    void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY | RTLD_NODELETE);
    if (!library)
        return found;
    void *(*begin)(void) = dlsym(library, "debuginfod_begin");
    int (*find)(void *, const uint8_t *, int, char **) =
        dlsym(library, "debuginfod_find_debuginfo");
    void (*end)(void *) = dlsym(library, "debuginfod_end");
    void *client = begin && find && end ? begin() : NULL;
    if (client) {
        AUTO_FREE char *path = NULL;
        int descriptor = find(client, id->bytes, (int)id->size, &path);
        try_descriptor(descriptor, path ? path : "", &proof, &found);
        end(client);
    }
    dlclose(library);
    return found;
}

struct located_file debug_file_download(const struct elf_file *binary)
{
    return download(proof_for(binary));
}

struct error *debug_file_find_shared(const struct located_file *owner, struct located_file *shared)
{
    *shared = (struct located_file){.root = owner->root};
    CLEANUP(buffer_free) struct buffer link = {0};
    struct cursor in = read_link(owner->file, ".gnu_debugaltlink", &link);
    if (in.left == 0)
        return NULL;
    const char *name = cursor_text(&in);
    struct build_id id = {.size = MIN(in.left, BUILD_ID_LIMIT)};
    memcpy(id.bytes, in.at, id.size);
    struct proof proof = {.id = &id};
    AUTO_FREE char *directory = directory_of(name[0] == '/' ? "" : owner->path);
    try_path(text_format("%s%s", directory, name), &proof, shared);
    try_build_id(&proof, shared);
    if (!shared->file)
        *shared = download(proof);
    if (shared->file)
        return NULL;
    return error_with_fix(error_new("a part of its DWARF is in '%s', which is missing", name),
                          "Install the debug package that holds that file.");
}

static bool unpack_xz(const struct buffer *packed, struct buffer *unpacked)
{
    lzma_stream stream = {.next_in = packed->bytes, .avail_in = packed->size};
    lzma_ret status = lzma_stream_decoder(&stream, MINI_DECODER_LIMIT, 0);
    while (status == LZMA_OK && unpacked->size < MINI_LIMIT) {
        stream.next_out = buffer_room(unpacked, MINI_STEP);
        stream.avail_out = MINI_STEP;
        status = lzma_code(&stream, LZMA_FINISH);
        unpacked->size += MINI_STEP - stream.avail_out;
    }
    lzma_end(&stream);
    return status == LZMA_STREAM_END;
}

struct error *debug_file_unpack_mini(const struct elf_file *file, struct elf_file **mini)
{
    *mini = NULL;
    const struct elf_section *section = elf_file_section(file, ".gnu_debugdata");
    if (!section)
        return NULL;
    CLEANUP(buffer_free) struct buffer packed = {0};
    TRY(elf_section_load(file, section, &packed));
    struct buffer image = {0};
    if (unpack_xz(&packed, &image))
        return error_with_context(
            elf_file_open_image(reallocate(image.bytes, image.size + 1, 1), image.size, mini),
            "section '.gnu_debugdata'");
    buffer_free(&image);
    return error_new("section '.gnu_debugdata' is damaged or passes the limit of %zu MiB",
                     MINI_LIMIT / MIB);
}
