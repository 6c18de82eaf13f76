#include "output/export/elf.h"

#include <elf.h>
#include <string.h>

#include "output/export/elf_dwarf.h"

/* Code shares a section across a gap that is too short to hold another mapping, */
#define EMPTY_GAP_LIMIT 4096
/* or, where the gap takes room in the file, one that costs little. */
#define FILLED_GAP_LIMIT 512
/* objdump passes over this many zeros. Fewer would show as instructions, as the filler does not. */
#define SKIPPED_ZEROS 8
#define INVALID_OPCODE 0xd6

struct symbol {
    const char *name;
    uint64_t address;
    uint64_t size;
    uint32_t section;
};

struct image {
    const struct profile *profile;
    struct code_layout layout;
    struct elf_file file;
    VECTOR(struct symbol) functions;
    VECTOR(struct symbol) gaps; /* without which addr2line would name the function before */
};

struct symbol_table {
    unsigned word_size;
    struct buffer entries;
    struct buffer sections; /* of each entry, if that has no room for the index */
    struct elf_strings names;
};

static void image_free(struct image *image)
{
    code_layout_free(&image->layout);
    elf_file_free(&image->file);
    vector_free(&image->functions);
    vector_free(&image->gaps);
}

/* Only code that has bytes tells its processor. */
static void choose_machine(struct image *image)
{
    uint32_t machine = EM_NONE;
    uint64_t end = 0;
    range_map_each (range, &image->layout.ranges) {
        const struct code_place *place = range->value;
        uint32_t own = code_details_find(image->profile, place->code)->machine;
        machine = machine == EM_NONE && own <= UINT16_MAX ? own : machine;
        end = range->end;
    }
    image->file.machine = machine == EM_NONE ? EM_X86_64 : machine;
    image->file.word_size = (machine == EM_386 || machine == EM_ARM) && end <= UINT32_MAX ? 4 : 8;
}

/*
 * NULL unless they disassemble rightly. A part may start or end within an instruction, and the
 * relative calls of code that has moved would seem to go elsewhere.
 */
static const uint8_t *trusted_bytes(const struct image *image, const struct range *range)
{
    const struct code_place *place = range->value;
    const struct profile_code *code = &image->profile->code.items[place->code];
    bool is_as_loaded = place->address == code->address && range->end - range->start == code->size;
    if (!is_as_loaded ||
        code_details_find(image->profile, place->code)->machine != image->file.machine)
        return NULL;
    return code_details_whole(image->profile, place->code);
}

/* Lengthens the last section up to `address`, if code of this type may join it there. */
static bool extend_section(struct image *image, uint32_t type, uint64_t address)
{
    if (!image->file.sections.count)
        return false;
    struct elf_section *section = &vector_last(&image->file.sections);
    uint64_t end = section->address + section->size;
    uint64_t gap = address - end;
    if (section->type != type || gap >= (type == SHT_NOBITS ? EMPTY_GAP_LIMIT : FILLED_GAP_LIMIT))
        return false;
    if (!gap)
        return true;
    vector_push(&image->gaps, (struct symbol){UNKNOWN_NAME, end, gap, image->file.sections.count});
    if (type == SHT_PROGBITS) {
        memset(buffer_room(&section->content, gap), gap < SKIPPED_ZEROS ? INVALID_OPCODE : 0, gap);
        section->content.size += gap;
    }
    return true;
}

static void add_code(struct image *image, const struct range *range)
{
    const uint8_t *bytes = trusted_bytes(image, range);
    uint32_t type = bytes ? SHT_PROGBITS : SHT_NOBITS;
    uint64_t size = range->end - range->start;
    if (!extend_section(image, type, range->start))
        elf_file_add(&image->file, (struct elf_section){.name = ".text",
                                                        .type = type,
                                                        .flags = SHF_ALLOC | SHF_EXECINSTR,
                                                        .address = range->start});
    struct elf_section *section = &vector_last(&image->file.sections);
    section->size = range->end - section->address;
    if (bytes)
        buffer_add(&section->content, bytes, size);
    vector_push(&image->functions, (struct symbol){code_place_name(image->profile, range->value),
                                                   range->start, size, image->file.sections.count});
}

static void put_symbol(struct symbol_table *table, const struct symbol *symbol, uint8_t info)
{
    struct buffer *out = &table->entries;
    bool is_far = symbol->section >= SHN_LORESERVE;
    elf_put_number(out, symbol->name ? elf_strings_add(&table->names, symbol->name) : 0, 4);
    if (table->word_size == 4) {
        elf_put_number(out, symbol->address, 4);
        elf_put_number(out, symbol->size, 4);
    }
    buffer_add_byte(out, info);
    buffer_add_byte(out, STV_DEFAULT);
    elf_put_number(out, is_far ? SHN_XINDEX : symbol->section, 2);
    if (table->word_size == 8) {
        elf_put_number(out, symbol->address, 8);
        elf_put_number(out, symbol->size, 8);
    }
    elf_put_number(&table->sections, is_far ? symbol->section : 0, sizeof(Elf32_Word));
}

static void add_symbols(struct image *image)
{
    struct elf_file *file = &image->file;
    struct symbol_table table = {.word_size = file->word_size};
    put_symbol(&table, &(struct symbol){0}, 0);
    uint32_t entry_size = table.entries.size;
    vector_each (gap, &image->gaps)
        put_symbol(&table, gap, ELF64_ST_INFO(STB_LOCAL, STT_NOTYPE));
    vector_each (function, &image->functions)
        put_symbol(&table, function, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC));

    uint32_t names =
        elf_file_add(file, (struct elf_section){.name = ".strtab",
                                                .type = SHT_STRTAB,
                                                .content = elf_strings_finish(&table.names)});
    uint32_t symbols = elf_file_add(file, (struct elf_section){.name = ".symtab",
                                                               .type = SHT_SYMTAB,
                                                               .link = names,
                                                               .info = 1 + image->gaps.count,
                                                               .entry_size = entry_size,
                                                               .content = table.entries});
    if (symbols < SHN_LORESERVE)
        buffer_free(&table.sections);
    else
        elf_file_add(file, (struct elf_section){.name = ".symtab_shndx",
                                                .type = SHT_SYMTAB_SHNDX,
                                                .link = symbols,
                                                .entry_size = sizeof(Elf32_Word),
                                                .content = table.sections});
}

static struct error *check(const struct view *view, const struct export_options *options)
{
    const struct query *query = view->selection->query;
    if (options->threads || query->threads.count || query->labels.count || query->states.count ||
        query->without_idle || query->transforms.count || query->by != BY_FUNCTION)
        return error_with_fix(error_new("an ELF file holds code, and no samples or stacks"),
                              "Choose only with --process and --time.");
    TRY(code_layout_check(view->selection));
    CLEANUP(code_layout_free) struct code_layout layout = {0};
    code_layout_fill_places(&layout, view->selection);
    if (!layout.ranges.count)
        return error_with_fix(error_new("no JIT code lived at the chosen time"),
                              "Widen --time, or leave it out.");
    return NULL;
}

static void write_elf(FILE *out, struct view *view, const struct export_options *options)
{
    (void)options;
    CLEANUP(image_free) struct image image = {.profile = view->selection->profile};
    code_layout_fill_places(&image.layout, view->selection);
    choose_machine(&image);
    range_map_each (range, &image.layout.ranges)
        add_code(&image, range);
    add_symbols(&image);
    elf_dwarf_add(&image.file, image.profile, &image.layout);
    elf_file_write(&image.file, out);
}

const struct exporter elf_exporter = {.name = "elf",
                                      .is_binary = true,
                                      .needs_details = true,
                                      .needs_no_samples = true,
                                      .check = check,
                                      .write = write_elf};
