#include "binary/elf_file.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/cursor.h"

#define HEADER_TABLE_LIMIT (4 * MIB)
#define NOTES_LIMIT (4 * KIB)

struct header_table {
    uint64_t offset;
    uint64_t entry_size;
    uint64_t count;
};

bool elf_file_changed(const struct elf_file *file)
{
    struct stat status;
    if (file->image)
        return false;
    return fstat(file->descriptor, &status) != 0 || (uint64_t)status.st_size != file->size ||
           status.st_mtim.tv_sec != file->modified.tv_sec ||
           status.st_mtim.tv_nsec != file->modified.tv_nsec;
}

bool elf_file_read(const struct elf_file *file, uint64_t offset, void *bytes, size_t size)
{
    if (offset > file->size || size > file->size - offset)
        return false;
    if (!file->image)
        return file_read_at(file->descriptor, offset, bytes, size) == size &&
               !elf_file_changed(file);
    memcpy(bytes, file->image + offset, size);
    return true;
}

uint64_t elf_file_locate(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
    *offset = 0;
    for (size_t i = 0; i < file->segments.count; i++) {
        const struct elf_segment *segment = &file->segments.items[i];
        uint64_t inside = address - segment->address;
        if (segment->type != PT_LOAD || inside >= segment->size)
            continue;
        *offset = segment->offset + inside;
        return *offset < file->size ? MIN(segment->size - inside, file->size - *offset) : 0;
    }
    return 0;
}

bool elf_file_read_address(const struct elf_file *file, uint64_t address, void *bytes, size_t size)
{
    uint64_t offset;
    return elf_file_locate(file, address, &offset) >= size &&
           elf_file_read(file, offset, bytes, size);
}

const struct elf_segment *elf_file_segment(const struct elf_file *file, uint32_t type)
{
    for (size_t i = 0; i < file->segments.count; i++)
        if (file->segments.items[i].type == type)
            return &file->segments.items[i];
    return NULL;
}

const struct elf_section *elf_file_section(const struct elf_file *file, const char *name)
{
    for (size_t i = 0; i < file->sections.count; i++) {
        const struct elf_section *section = &file->sections.items[i];
        if (section->type != SHT_NOBITS && section->size && strcmp(section->name, name) == 0)
            return section;
    }
    return NULL;
}

const struct elf_section *elf_file_section_header(const struct elf_file *file, const char *name)
{
    vector_each (section, &file->sections) {
        if (strcmp(section->name, name) == 0)
            return section;
    }
    return NULL;
}

/* NULL if unreadable. A zero byte follows. */
static void *read_block(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    if (size > HEADER_TABLE_LIMIT)
        return NULL;
    void *bytes = allocate_zeroed(size + 1, 1);
    if (elf_file_read(file, offset, bytes, size))
        return bytes;
    free(bytes);
    return NULL;
}

static struct elf_segment parse_segment(struct cursor in, unsigned word)
{
    struct elf_segment segment = {.type = cursor_u32(&in)};
    if (word == 8)
        segment.flags = cursor_u32(&in);
    segment.offset = cursor_unsigned(&in, word);
    segment.address = cursor_unsigned(&in, word);
    cursor_skip(&in, word); /* physical address */
    segment.size = cursor_unsigned(&in, word);
    cursor_skip(&in, word); /* size in memory */
    if (word == 4)
        segment.flags = cursor_u32(&in);
    segment.alignment = cursor_unsigned(&in, word);
    return segment;
}

static struct elf_section parse_section(struct cursor in, unsigned word)
{
    struct elf_section section = {.name = ""};
    cursor_u32(&in); /* name */
    section.type = cursor_u32(&in);
    section.flags = cursor_unsigned(&in, word);
    section.address = cursor_unsigned(&in, word);
    section.offset = cursor_unsigned(&in, word);
    section.size = cursor_unsigned(&in, word);
    section.link = cursor_u32(&in);
    cursor_u32(&in); /* info */
    section.alignment = cursor_unsigned(&in, word);
    return section;
}

static bool read_segments(struct elf_file *file, struct header_table table)
{
    size_t size = table.count * table.entry_size;
    AUTO_FREE uint8_t *bytes = read_block(file, table.offset, size);
    for (size_t at = 0; bytes && at < size; at += table.entry_size)
        vector_push(&file->segments,
                    parse_segment(cursor_over(bytes + at, table.entry_size), file->word_size));
    return bytes || size == 0;
}

static void read_sections(struct elf_file *file, struct header_table table, size_t names_index)
{
    size_t size = table.count * table.entry_size;
    AUTO_FREE uint8_t *bytes = read_block(file, table.offset, size);
    if (!bytes || names_index >= table.count)
        return;
    struct elf_section names = parse_section(
        cursor_over(bytes + names_index * table.entry_size, table.entry_size), file->word_size);
    file->section_names = read_block(file, names.offset, names.size);
    for (size_t at = 0; file->section_names && at < size; at += table.entry_size) {
        struct cursor in = cursor_over(bytes + at, table.entry_size);
        struct elf_section section = parse_section(in, file->word_size);
        uint32_t name = cursor_u32(&in);
        if (name < names.size)
            section.name = file->section_names + name;
        vector_push(&file->sections, section);
    }
}

static void find_build_id(struct elf_file *file, uint64_t offset, uint64_t size, uint64_t alignment)
{
    uint8_t notes[NOTES_LIMIT];
    size = MIN(size, sizeof notes);
    if (file->build_id.size || !elf_file_read(file, offset, notes, size))
        return;
    size_t padding_mask = alignment == 8 ? 7 : 3;
    for (struct cursor in = cursor_over(notes, size); in.left;) {
        uint32_t owner_size = cursor_u32(&in);
        uint32_t value_size = cursor_u32(&in);
        uint32_t type = cursor_u32(&in);
        const uint8_t *owner = cursor_bytes(&in, owner_size);
        cursor_skip(&in, (in.left - size) & padding_mask);
        const uint8_t *value = cursor_bytes(&in, value_size);
        if (owner && value && type == NT_GNU_BUILD_ID && value_size <= BUILD_ID_LIMIT &&
            owner_size == sizeof ELF_NOTE_GNU && memcmp(owner, ELF_NOTE_GNU, owner_size) == 0) {
            memcpy(file->build_id.bytes, value, value_size);
            file->build_id.size = value_size;
            return;
        }
        cursor_skip(&in, (in.left - size) & padding_mask);
    }
}

static struct error *read_headers(struct elf_file *file)
{
    uint8_t header[sizeof(Elf64_Ehdr)];
    if (!elf_file_read(file, 0, header, sizeof header) || memcmp(header, ELFMAG, SELFMAG) != 0)
        return error_new("not an ELF file");
    if (header[EI_DATA] != ELFDATA2LSB ||
        (header[EI_CLASS] != ELFCLASS32 && header[EI_CLASS] != ELFCLASS64))
        return error_new("not a little-endian ELF file of 32 or 64 bits");
    unsigned word = file->word_size = header[EI_CLASS] == ELFCLASS32 ? 4 : 8;

    struct cursor in = cursor_over(header, sizeof header);
    cursor_skip(&in, offsetof(Elf64_Ehdr, e_machine));
    file->machine = cursor_u16(&in);
    cursor_u32(&in); /* version */
    file->entry = cursor_unsigned(&in, word);
    struct header_table segments = {.offset = cursor_unsigned(&in, word)};
    struct header_table sections = {.offset = cursor_unsigned(&in, word)};
    cursor_u32(&in); /* flags */
    cursor_u16(&in); /* size of this header */
    segments.entry_size = cursor_u16(&in);
    segments.count = cursor_u16(&in);
    sections.entry_size = cursor_u16(&in);
    sections.count = cursor_u16(&in);
    if (!read_segments(file, segments))
        return error_new("its program headers are cut short");
    read_sections(file, sections, cursor_u16(&in));

    /* Sections first: a debug file keeps program headers whose offsets no longer hold. */
    vector_each (section, &file->sections)
        if (section->type == SHT_NOTE)
            find_build_id(file, section->offset, section->size, section->alignment);
    vector_each (segment, &file->segments)
        if (segment->type == PT_NOTE)
            find_build_id(file, segment->offset, segment->size, segment->alignment);
    return NULL;
}

static struct error *finish_opening(struct elf_file source, struct elf_file **file)
{
    *file = bytes_copy(&source, sizeof source);
    struct error *error = read_headers(*file);
    if (error) {
        elf_file_close(*file);
        *file = NULL;
    }
    return error;
}

struct error *elf_file_open(int descriptor, struct elf_file **file)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0) {
        close_descriptor_at(&descriptor);
        *file = NULL;
        return error_from_errno(errno, "cannot examine the file");
    }
    struct elf_file source = {
        .descriptor = descriptor, .size = status.st_size, .modified = status.st_mtim};
    return finish_opening(source, file);
}

struct error *elf_file_open_image(void *image, size_t size, struct elf_file **file)
{
    return finish_opening((struct elf_file){.descriptor = -1, .image = image, .size = size}, file);
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    close_descriptor_at(&file->descriptor);
    free(file->image);
    vector_free(&file->segments);
    vector_free(&file->sections);
    free(file->section_names);
    free(file);
}
