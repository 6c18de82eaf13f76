#include "target/loaded_elf.h"

#include <elf.h>
#include <string.h>

#include "base/file.h"

#define PAGE_BYTES 4096
#define SEGMENT_LIMIT 64
#define FILE_LIMIT (256 * MIB)
/* Linkers leave a gap of a page for each segment between a file's offsets and its addresses. */
#define HEADER_SEARCH_PAGES 4

struct loaded {
    Elf64_Ehdr header;
    Elf64_Phdr segments[SEGMENT_LIMIT];
    uint64_t bias;
};

/* True if the headers at `base` put their code where `mapping` is. */
static bool read_headers(struct memory *memory, uint64_t base, const struct raw_mapping *mapping,
                         struct loaded *loaded)
{
    Elf64_Ehdr *header = &loaded->header;
    if (!memory_read(memory, base, header, sizeof *header) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_phnum > SEGMENT_LIMIT ||
        !memory_read(memory, base + header->e_phoff, loaded->segments,
                     header->e_phnum * sizeof(Elf64_Phdr)))
        return false;
    bool has_bias = false;
    for (const Elf64_Phdr *at = loaded->segments; at < loaded->segments + header->e_phnum; at++) {
        if (at->p_type != PT_LOAD)
            continue;
        if (!has_bias)
            loaded->bias = base - (at->p_vaddr - at->p_offset);
        has_bias = true;
        if (at->p_flags & PF_X &&
            loaded->bias + at->p_vaddr - at->p_offset == mapping->start - mapping->offset)
            return true;
    }
    return false;
}

/* The dynamic linker has added the bias to the addresses of these tables. */
static void restore_dynamic(struct buffer *file, const Elf64_Phdr *segment, uint64_t bias)
{
    if (segment->p_offset > file->size || segment->p_filesz > file->size - segment->p_offset)
        return;
    for (size_t i = 0; i < segment->p_filesz / sizeof(Elf64_Dyn); i++) {
        uint8_t *at = file->bytes + segment->p_offset + i * sizeof(Elf64_Dyn);
        Elf64_Dyn entry;
        memcpy(&entry, at, sizeof entry);
        Elf64_Sxword tag = entry.d_tag;
        bool is_address = tag == DT_HASH || tag == DT_GNU_HASH || tag == DT_STRTAB ||
                          tag == DT_SYMTAB || tag == DT_JMPREL || tag == DT_RELA ||
                          tag == DT_PLTGOT || tag == DT_VERSYM;
        if (is_address && entry.d_un.d_ptr >= bias)
            entry.d_un.d_ptr -= bias;
        memcpy(at, &entry, sizeof entry);
    }
}

static bool copy_segment(struct memory *memory, const Elf64_Phdr *segment, uint64_t bias,
                         struct buffer *file)
{
    if (segment->p_offset > FILE_LIMIT || segment->p_filesz > FILE_LIMIT - segment->p_offset)
        return false;
    size_t end = segment->p_offset + segment->p_filesz;
    if (end > file->size) {
        memset(buffer_room(file, end - file->size), 0, end - file->size);
        file->size = end;
    }
    return segment->p_filesz == 0 ||
           memory_read(memory, bias + segment->p_vaddr, file->bytes + segment->p_offset,
                       segment->p_filesz);
}

bool loaded_elf_rebuild(struct memory *memory, const struct raw_mapping *mapping,
                        struct buffer *file)
{
    struct loaded loaded;
    uint64_t base = mapping->start - mapping->offset;
    for (unsigned page = 0; !read_headers(memory, base, mapping, &loaded); base -= PAGE_BYTES) {
        if (++page == HEADER_SEARCH_PAGES)
            return false;
    }
    const Elf64_Phdr *end = loaded.segments + loaded.header.e_phnum;
    for (const Elf64_Phdr *at = loaded.segments; at < end; at++) {
        if (at->p_type == PT_LOAD && !copy_segment(memory, at, loaded.bias, file))
            return false;
    }
    if (file->size < sizeof loaded.header)
        return false;
    for (const Elf64_Phdr *at = loaded.segments; at < end; at++) {
        if (at->p_type == PT_DYNAMIC)
            restore_dynamic(file, at, loaded.bias);
    }
    /* Section headers are not loaded. */
    loaded.header.e_shoff = 0;
    loaded.header.e_shnum = 0;
    loaded.header.e_shstrndx = 0;
    memcpy(file->bytes, &loaded.header, sizeof loaded.header);
    return true;
}
