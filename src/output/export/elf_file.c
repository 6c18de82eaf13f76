#include "output/export/elf_file.h"

#include <elf.h>
#include <string.h>

#include "base/text.h"

#define ALIGNMENT 8

void elf_put_number(struct buffer *out, uint64_t number, size_t size)
{
    for (; size; size--, number >>= 8)
        buffer_add_byte(out, number);
}

void elf_put_text(struct buffer *out, const char *text)
{
    AUTO_FREE char *harmless = text_printable(text);
    buffer_add(out, harmless, strlen(harmless) + 1);
}

uint32_t elf_strings_add(struct elf_strings *strings, const char *text)
{
    if (!strings->bytes.size)
        buffer_add_byte(&strings->bytes, 0);
    if (!map_get(&strings->offsets, (uintptr_t)text)) {
        map_put(&strings->offsets, (uintptr_t)text, strings->bytes.size);
        elf_put_text(&strings->bytes, text);
    }
    return map_get(&strings->offsets, (uintptr_t)text);
}

struct buffer elf_strings_finish(struct elf_strings *strings)
{
    struct buffer bytes = strings->bytes;
    map_free(&strings->offsets);
    strings->bytes = (struct buffer){0};
    return bytes;
}

uint32_t elf_file_add(struct elf_file *file, struct elf_section section)
{
    vector_push(&file->sections, section);
    return file->sections.count;
}

static size_t file_header_size(const struct elf_file *file)
{
    return file->word_size == 4 ? sizeof(Elf32_Ehdr) : sizeof(Elf64_Ehdr);
}

static size_t section_header_size(const struct elf_file *file)
{
    return file->word_size == 4 ? sizeof(Elf32_Shdr) : sizeof(Elf64_Shdr);
}

static size_t padding_after(size_t size)
{
    return -size % ALIGNMENT;
}

/* Both counts are too large for the file's header from SHN_LORESERVE on, and then stand here. */
static struct elf_section blank_section(const struct elf_file *file)
{
    size_t last = file->sections.count;
    return (struct elf_section){.size = last + 1 >= SHN_LORESERVE ? last + 1 : 0,
                                .link = last >= SHN_LORESERVE ? last : 0};
}

static void put_file_header(struct buffer *out, const struct elf_file *file)
{
    uint8_t class = file->word_size == 4 ? ELFCLASS32 : ELFCLASS64;
    uint8_t identity[EI_NIDENT] = {ELFMAG0, ELFMAG1,     ELFMAG2,   ELFMAG3,
                                   class,   ELFDATA2LSB, EV_CURRENT};
    struct elf_section blank = blank_section(file);
    buffer_add(out, identity, sizeof identity);
    elf_put_number(out, ET_DYN, 2);
    elf_put_number(out, file->machine, 2);
    elf_put_number(out, EV_CURRENT, 4);
    elf_put_number(out, 0, file->word_size); /* the entry point */
    elf_put_number(out, 0, file->word_size); /* where the segments are listed: there are none */
    elf_put_number(out, file_header_size(file), file->word_size); /* and where the sections are */
    elf_put_number(out, 0, 4);                                    /* flags */
    elf_put_number(out, file_header_size(file), 2);
    elf_put_number(out, 0, 4); /* the size of a segment's header, and their count */
    elf_put_number(out, section_header_size(file), 2);
    elf_put_number(out, blank.size ? 0 : file->sections.count + 1, 2);
    elf_put_number(out, blank.link ? SHN_XINDEX : file->sections.count, 2);
}

static void put_section_header(struct buffer *out, unsigned word_size,
                               const struct elf_section *section, uint32_t name, uint64_t offset)
{
    elf_put_number(out, name, 4);
    elf_put_number(out, section->type, 4);
    elf_put_number(out, section->flags, word_size);
    elf_put_number(out, section->address, word_size);
    elf_put_number(out, offset, word_size);
    elf_put_number(out, section->content.size ? section->content.size : section->size, word_size);
    elf_put_number(out, section->link, 4);
    elf_put_number(out, section->info, 4);
    elf_put_number(out, section->entry_size ? MIN(section->entry_size, word_size) : 0, word_size);
    elf_put_number(out, section->entry_size, word_size);
}

static void write_padded(FILE *out, const struct buffer *content)
{
    static const uint8_t zeros[ALIGNMENT];
    if (!content->size)
        return;
    fwrite(content->bytes, 1, content->size, out);
    fwrite(zeros, 1, padding_after(content->size), out);
}

void elf_file_write(struct elf_file *file, FILE *out)
{
    elf_file_add(file, (struct elf_section){.name = ".shstrtab", .type = SHT_STRTAB});
    struct elf_strings names = {0};
    AUTO_FREE uint32_t *name_offsets = allocate_zeroed(file->sections.count, sizeof(uint32_t));
    for (size_t i = 0; i < file->sections.count; i++)
        name_offsets[i] = elf_strings_add(&names, file->sections.items[i].name);
    vector_last(&file->sections).content = elf_strings_finish(&names);

    CLEANUP(buffer_free) struct buffer headers = {0};
    put_file_header(&headers, file);
    struct elf_section blank = blank_section(file);
    put_section_header(&headers, file->word_size, &blank, 0, 0);
    uint64_t offset = headers.size + file->sections.count * section_header_size(file);
    for (size_t i = 0; i < file->sections.count; i++) {
        const struct elf_section *section = &file->sections.items[i];
        offset += padding_after(offset);
        put_section_header(&headers, file->word_size, section, name_offsets[i], offset);
        offset += section->content.size;
    }
    write_padded(out, &headers);
    vector_each (section, &file->sections)
        write_padded(out, &section->content);
}

void elf_file_free(struct elf_file *file)
{
    vector_each (section, &file->sections)
        buffer_free(&section->content);
    vector_free(&file->sections);
}
