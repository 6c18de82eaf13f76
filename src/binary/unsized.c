#include "binary/unsized.h"

#include "binary/binary_parts.h"

#define LINKER_ENTRY_LIMIT 128

/* 0 if the address is in no executable section. */
static uint64_t section_end(const struct elf_file *file, uint64_t address)
{
    vector_each (section, &file->sections) {
        if (section->flags & SHF_EXECINSTR && address - section->address < section->size)
            return section->address + section->size;
    }
    return 0;
}

static bool stretch(struct binary *binary, uint64_t start, uint64_t limit, uint64_t address,
                    struct symbol *bounds)
{
    struct cfi_row row;
    if (address >= limit || binary_unwind_row(binary, start, &row))
        return false;
    uint64_t next_entry = binary_next_unwind_entry(binary, start);
    uint64_t end = MIN(limit, next_entry);
    if (address < end)
        *bounds = (struct symbol){start, end - start};
    return address < end;
}

bool unsized_label_bounds(struct binary *binary, const struct spans *symbols, uint64_t address,
                          struct symbol *bounds)
{
    size_t next = spans_count_up_to(symbols, address);
    if (next == 0)
        return false;
    uint64_t start = symbols->all.items[next - 1].start;
    if (spans_find(symbols, start))
        return false;
    uint64_t limit = section_end(binary_location(binary)->file, start);
    if (next < symbols->all.count)
        limit = MIN(limit, symbols->all.items[next].start);
    return stretch(binary, start, limit, address, bounds);
}

bool unsized_linker_entry_bounds(struct binary *binary, uint64_t address, struct symbol *bounds)
{
    uint64_t entry = binary_info(binary)->entry;
    struct symbol state;
    return address - entry < LINKER_ENTRY_LIMIT &&
           binary_find_export(binary, "_rtld_global", &state) &&
           stretch(binary, entry, entry + LINKER_ENTRY_LIMIT, address, bounds);
}
