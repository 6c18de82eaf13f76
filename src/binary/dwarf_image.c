#include "binary/dwarf_image.h"

#include <string.h>

/* libdw trusts a string or a number at the end of a section to end. */
#define PADDING_BYTES 16

static const char *const needed_sections[] = {
    ".debug_info",   ".debug_abbrev",   ".debug_str",  ".debug_line",        ".debug_line_str",
    ".debug_ranges", ".debug_rnglists", ".debug_addr", ".debug_str_offsets", ".debug_types",
};

/* Those, the null section and the names. */
#define SECTION_LIMIT (COUNT_OF(needed_sections) + 2)

struct headers {
    Elf64_Ehdr file;
    Elf64_Shdr sections[SECTION_LIMIT];
    char names[256];
};

static void add_header(struct headers *headers, const char *name, uint64_t offset, uint64_t size)
{
    Elf64_Shdr *names = &headers->sections[headers->file.e_shstrndx];
    headers->sections[headers->file.e_shnum++] = (Elf64_Shdr){
        .sh_name = names->sh_size, .sh_type = SHT_PROGBITS, .sh_offset = offset, .sh_size = size};
    memcpy(headers->names + names->sh_size, name, strlen(name) + 1);
    names->sh_size += strlen(name) + 1;
}

static struct error *reserve_room(const struct elf_file *file, struct buffer *bytes)
{
    size_t total = sizeof(struct headers);
    for (size_t i = 0; i < COUNT_OF(needed_sections); i++) {
        const struct elf_section *section = elf_file_section(file, needed_sections[i]);
        uint64_t size = section ? elf_section_loaded_size(file, section) : 0;
        total += MIN(size, ELF_TABLE_LIMIT) + PADDING_BYTES;
    }
    if (total > ELF_TABLE_LIMIT)
        return error_with_fix(
            error_new("its DWARF passes the limit of %zu MiB", ELF_TABLE_LIMIT / MIB),
            "For lines and inlined functions, build it with -g1.");
    buffer_room(bytes, total);
    return NULL;
}

struct error *dwarf_image_load(const struct elf_file *file, struct dwarf_image *image)
{
    static const uint8_t padding[PADDING_BYTES];
    struct headers headers = {.file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
                                                   ELFDATA2LSB, EV_CURRENT},
                                       .e_type = ET_DYN,
                                       .e_version = EV_CURRENT,
                                       .e_shoff = offsetof(struct headers, sections),
                                       .e_ehsize = sizeof(Elf64_Ehdr),
                                       .e_shentsize = sizeof(Elf64_Shdr),
                                       .e_shnum = 2,
                                       .e_shstrndx = 1},
                              .sections[1] = {.sh_type = SHT_STRTAB,
                                              .sh_offset = offsetof(struct headers, names),
                                              .sh_size = 1}};
    struct buffer *bytes = &image->bytes;
    TRY(reserve_room(file, bytes));
    bytes->size = sizeof headers;
    for (size_t i = 0; i < COUNT_OF(needed_sections); i++) {
        const struct elf_section *section = elf_file_section(file, needed_sections[i]);
        if (!section)
            continue;
        size_t offset = bytes->size;
        TRY(elf_section_load(file, section, bytes));
        add_header(&headers, section->name, offset, bytes->size - offset);
        buffer_add(bytes, padding, sizeof padding);
    }
    /* A file of dwz's may hold only strings, which libdw would not take for DWARF. */
    if (!elf_file_section(file, ".debug_line"))
        add_header(&headers, ".debug_line", bytes->size - 1, 1);
    memcpy(bytes->bytes, &headers, sizeof headers);

    elf_version(EV_CURRENT);
    image->elf = elf_memory((char *)bytes->bytes, bytes->size);
    image->dwarf = image->elf ? dwarf_begin_elf(image->elf, DWARF_C_READ, NULL) : NULL;
    return image->dwarf ? NULL : error_new("its DWARF is damaged: %s", dwarf_errmsg(-1));
}

struct cursor dwarf_image_section(const struct dwarf_image *image, const char *name)
{
    const struct headers *headers = (const struct headers *)image->bytes.bytes;
    for (size_t i = 0; i < headers->file.e_shnum; i++) {
        const Elf64_Shdr *section = &headers->sections[i];
        if (strcmp(headers->names + section->sh_name, name) == 0)
            return cursor_over(image->bytes.bytes + section->sh_offset, section->sh_size);
    }
    return cursor_over(NULL, 0);
}

void dwarf_image_close(struct dwarf_image *image)
{
    dwarf_end(image->dwarf);
    elf_end(image->elf);
    buffer_free(&image->bytes);
    *image = (struct dwarf_image){0};
}
