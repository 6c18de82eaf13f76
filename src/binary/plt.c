#include "binary/plt.h"

#include "base/cursor.h"

#define LONG_ENTRY_BYTES 16
#define SHORT_ENTRY_BYTES 8
#define RELOCATION_BATCH 1024

#define END_BRANCH_64 "\xf3\x0f\x1e\xfa"
#define END_BRANCH_32 "\xf3\x0f\x1e\xfb"
#define BOUND_PREFIX "\xf2"
#define JUMP_THROUGH_SLOT "\xff\x25"
#define JUMP_THROUGH_EBX "\xff\xa3"
#define PUSH_NUMBER "\x68"
#define NUMBER_TO_R11 "\x41\xbb"

struct relocation {
    uint64_t slot, addend;
    uint32_t type, symbol;
};

static bool accept_code(struct cursor *in, const char *code)
{
    size_t size = strlen(code);
    return in->left >= size && memcmp(in->at, code, size) == 0 && cursor_bytes(in, size);
}

/*
 * Linkers disagree about sh_entsize, and about padding. The first entry tells: a jump that no lazy
 * half follows is all of a short one.
 */
static uint64_t entry_size(const struct elf_file *file, const struct elf_section *section)
{
    uint8_t code[SHORT_ENTRY_BYTES];
    if (!elf_file_read(file, section->offset, code, sizeof code))
        return LONG_ENTRY_BYTES;
    struct cursor in = cursor_over(code, sizeof code);
    accept_code(&in, BOUND_PREFIX);
    bool jumps = accept_code(&in, JUMP_THROUGH_SLOT) || accept_code(&in, JUMP_THROUGH_EBX);
    cursor_u32(&in);
    return jumps && !accept_code(&in, PUSH_NUMBER) ? SHORT_ENTRY_BYTES : LONG_ENTRY_BYTES;
}

bool plt_entry_bounds(const struct elf_file *file, uint64_t address, struct symbol *entry)
{
    static const char *const names[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    for (size_t index = 0; index < file->sections.count; index++) {
        const struct elf_section *section = &file->sections.items[index];
        uint64_t inside = address - section->address;
        for (size_t i = 0; inside < section->size && i < COUNT_OF(names); i++) {
            if (strcmp(section->name, names[i]) != 0)
                continue;
            uint64_t size = entry_size(file, section);
            *entry = (struct symbol){.address = address - inside % size, .size = size};
            return true;
        }
    }
    return false;
}

static size_t relocation_size(const struct elf_file *file, const struct elf_section *section)
{
    return (size_t)file->word_size * (section->type == SHT_RELA ? 3 : 2);
}

static struct relocation parse_relocation(struct cursor in, unsigned word)
{
    struct relocation relocation = {.slot = cursor_unsigned(&in, word)};
    uint64_t info = cursor_unsigned(&in, word);
    relocation.type = word == 8 ? ELF64_R_TYPE(info) : ELF32_R_TYPE(info);
    relocation.symbol = word == 8 ? ELF64_R_SYM(info) : ELF32_R_SYM(info);
    relocation.addend = cursor_unsigned(&in, word);
    return relocation;
}

/* From the end, because the many relative relocations come first. */
static bool search_section(const struct elf_file *file, const struct elf_section *section,
                           uint64_t slot, struct relocation *relocation)
{
    uint8_t batch[RELOCATION_BATCH * sizeof(Elf64_Rela)];
    size_t size = relocation_size(file, section);
    for (size_t left = MIN(section->size, ELF_TABLE_LIMIT) / size; left;) {
        size_t count = MIN(left, RELOCATION_BATCH);
        left -= count;
        if (!elf_file_read(file, section->offset + left * size, batch, count * size))
            return false;
        for (size_t i = 0; i < count; i++) {
            *relocation = parse_relocation(cursor_over(batch + i * size, size), file->word_size);
            if (relocation->slot == slot)
                return true;
        }
    }
    return false;
}

static bool relocation_of_slot(const struct elf_file *file, uint64_t slot,
                               struct relocation *relocation)
{
    static const char *const names[] = {".rela.plt", ".rel.plt", ".rela.dyn", ".rel.dyn"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct elf_section *section = elf_file_section(file, names[i]);
        if (section &&
            search_section(file, section, file->word_size == 4 ? (uint32_t)slot : slot, relocation))
            return true;
    }
    return false;
}

/* The lazy half of a stub pushes its relocation's index, or in 32-bit code its offset. */
static bool relocation_of_number(const struct elf_file *file, uint64_t number,
                                 struct relocation *relocation)
{
    const struct elf_section *section =
        elf_file_section(file, file->word_size == 8 ? ".rela.plt" : ".rel.plt");
    if (!section)
        return false;
    uint8_t bytes[sizeof(Elf64_Rela)];
    size_t size = relocation_size(file, section);
    uint64_t offset = file->word_size == 8 ? number * size : number;
    if (offset >= section->size || !elf_file_read(file, section->offset + offset, bytes, size))
        return false;
    *relocation = parse_relocation(cursor_over(bytes, size), file->word_size);
    return true;
}

static bool relocation_of_entry(const struct dynamic *dynamic, struct symbol entry,
                                struct relocation *relocation)
{
    const struct elf_file *file = dynamic->symbols.file;
    uint8_t code[LONG_ENTRY_BYTES];
    if (entry.size > sizeof code || !elf_file_read_address(file, entry.address, code, entry.size))
        return false;
    struct cursor in = cursor_over(code, entry.size);
    accept_code(&in, file->word_size == 8 ? END_BRANCH_64 : END_BRANCH_32);
    if (accept_code(&in, NUMBER_TO_R11)) /* where mold keeps what others push */
        cursor_u32(&in);
    accept_code(&in, BOUND_PREFIX);
    if (accept_code(&in, PUSH_NUMBER))
        return relocation_of_number(file, cursor_u32(&in), relocation);
    uint64_t base = 0;
    if (accept_code(&in, JUMP_THROUGH_EBX))
        base = dynamic->global_offset_table;
    else if (!accept_code(&in, JUMP_THROUGH_SLOT))
        return false;
    int32_t displacement = (int32_t)cursor_u32(&in);
    if (file->word_size == 8)
        base = entry.address + entry.size - in.left;
    return relocation_of_slot(file, base + displacement, relocation);
}

bool plt_entry_target(const struct dynamic *dynamic, struct symbol entry, struct plt_target *target)
{
    const struct elf_file *file = dynamic->symbols.file;
    struct relocation relocation;
    *target = (struct plt_target){0};
    if (!relocation_of_entry(dynamic, entry, &relocation))
        return false;
    if (relocation.type == (file->word_size == 8 ? R_X86_64_IRELATIVE : R_386_IRELATIVE)) {
        target->resolver = relocation.addend;
        return relocation.addend ||
               elf_file_read_address(file, relocation.slot, &target->resolver, file->word_size);
    }
    struct elf_symbol symbol;
    if (!symbol_table_get(&dynamic->symbols, relocation.symbol, &symbol) || !symbol.name)
        return false;
    target->name = elf_section_text(file, &dynamic->symbols.strings, symbol.name);
    return true;
}
