#include "runtime/dotnet/precompiled.h"

#include <string.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/search.h"
#include "base/text.h"
#include "target/procfs.h"

#define HEADER_BYTES 1024
#define DOS_MAGIC 0x5a4d
#define DOS_TO_PE_OFFSET 0x3a
#define PE_MAGIC 0x4550
#define COFF_HEADER_BYTES 20
#define OPTIONAL_MAGIC_64 0x20b
#define OPTIONAL_TO_EXCEPTION_TABLE 134
#define TABLE_LIMIT (64 * MIB)
#define IMAGE_LIMIT 8192
#define SUFFIX ".dll"

struct precompiled_image {
    uint64_t start; /* of the mapping that has its code */
    uint64_t end;
    uint64_t base;
    char *name;
    struct function_entry *functions;
    size_t count;
};

struct image_search {
    uint64_t address;
    uint64_t inode; /* of the last mapping that began a file */
    struct precompiled_image found;
};

static void consider(void *context, const struct raw_mapping *mapping, const char *rights)
{
    (void)rights;
    struct image_search *search = context;
    if (mapping->start > search->address || search->found.end)
        return;
    bool has_address = search->address - mapping->start < mapping->size;
    /* A small image's sections all start in its file's first page. */
    if (mapping->inode && !mapping->offset && mapping->inode != search->inode) {
        search->inode = mapping->inode;
        search->found.base = mapping->start;
    }
    if (!has_address)
        return;
    const char *name = path_basename(mapping->path);
    search->found.start = mapping->start;
    search->found.end = mapping->start + mapping->size;
    if (mapping->inode == search->inode && text_ends_with(name, SUFFIX))
        search->found.name = text_copy_n(name, strlen(name) - strlen(SUFFIX));
}

static void read_functions(struct precompiled_image *image, struct memory *memory)
{
    uint8_t header[HEADER_BYTES];
    size_t header_size = memory->read(memory, image->base, header, sizeof header);
    struct cursor dos = cursor_over(header, header_size);
    struct cursor in = dos;
    bool is_image = cursor_u16(&dos) == DOS_MAGIC;
    cursor_skip(&dos, DOS_TO_PE_OFFSET);
    cursor_skip(&in, cursor_u32(&dos));
    is_image &= cursor_u32(&in) == PE_MAGIC;
    cursor_skip(&in, COFF_HEADER_BYTES);
    is_image &= cursor_u16(&in) == OPTIONAL_MAGIC_64;
    cursor_skip(&in, OPTIONAL_TO_EXCEPTION_TABLE);
    uint32_t offset = cursor_u32(&in);
    uint32_t size = cursor_u32(&in);
    if (!is_image || in.failed || !size || size > TABLE_LIMIT)
        return;
    image->functions = allocate(size);
    if (memory_read(memory, image->base + offset, image->functions, size))
        image->count = size / sizeof *image->functions;
}

static const struct precompiled_image *find_image(struct precompiled_images *images,
                                                  struct process *process, uint64_t address)
{
    vector_each (image, &images->all) {
        if (image->start <= address && address < image->end)
            return image;
    }
    struct image_search search = {.address = address};
    if (images->all.count < IMAGE_LIMIT)
        procfs_all_mappings(process->pid, consider, &search);
    if (!search.found.end)
        return NULL;
    if (search.found.name)
        read_functions(&search.found, &process->memory);
    vector_push(&images->all, search.found);
    return &vector_last(&images->all);
}

bool precompiled_find(struct precompiled_images *images, struct process *process, uint64_t address,
                      struct precompiled_body *body)
{
    const struct precompiled_image *image = find_image(images, process, address);
    if (!image)
        return false;
    uint64_t offset = address - image->base;
    size_t rank = search_count_up_to(image->functions, image->count, begin, offset);
    const struct function_entry *entry = rank ? &image->functions[rank - 1] : NULL;
    if (!entry || entry->end <= offset || image->base + entry->begin < image->start ||
        entry->end - offset > image->end - address)
        return false;
    *body = (struct precompiled_body){image->base + entry->begin, entry->end - entry->begin,
                                      image->name};
    return true;
}

void precompiled_images_free(struct precompiled_images *images)
{
    vector_each (image, &images->all) {
        free(image->name);
        free(image->functions);
    }
    vector_free(&images->all);
}
