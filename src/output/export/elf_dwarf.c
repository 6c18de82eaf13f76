#include "output/export/elf_dwarf.h"

#include <dwarf.h>
#include <elf.h>

#include "base/search.h"

#define DWARF_VERSION 4
#define RANGES_VERSION 2
#define LENGTH_BYTES 4
#define MOST_ATTRIBUTES 6

enum shape {
    SHAPE_END_OF_CHILDREN,
    SHAPE_UNIT,
    SHAPE_ABSTRACT,
    SHAPE_FUNCTION,
    SHAPE_INLINED,
    SHAPE_COUNT
};

/* Each number is below 128, and so its own LEB128. */
static const struct {
    uint8_t tag;
    uint8_t has_children;
    uint8_t attributes[MOST_ATTRIBUTES][2];
} shapes[SHAPE_COUNT] = {
    [SHAPE_UNIT] = {DW_TAG_compile_unit,
                    DW_CHILDREN_yes,
                    {{DW_AT_name, DW_FORM_strp},
                     {DW_AT_language, DW_FORM_data1},
                     {DW_AT_stmt_list, DW_FORM_sec_offset},
                     {DW_AT_low_pc, DW_FORM_addr},
                     {DW_AT_high_pc, DW_FORM_data4}}},
    [SHAPE_ABSTRACT] = {DW_TAG_subprogram,
                        DW_CHILDREN_no,
                        {{DW_AT_name, DW_FORM_strp}, {DW_AT_inline, DW_FORM_data1}}},
    [SHAPE_FUNCTION] = {DW_TAG_subprogram,
                        DW_CHILDREN_yes,
                        {{DW_AT_name, DW_FORM_strp},
                         {DW_AT_low_pc, DW_FORM_addr},
                         {DW_AT_high_pc, DW_FORM_data4}}},
    [SHAPE_INLINED] = {DW_TAG_inlined_subroutine,
                       DW_CHILDREN_yes,
                       {{DW_AT_abstract_origin, DW_FORM_ref4},
                        {DW_AT_call_file, DW_FORM_udata},
                        {DW_AT_call_line, DW_FORM_udata},
                        {DW_AT_low_pc, DW_FORM_addr},
                        {DW_AT_high_pc, DW_FORM_data4}}},
};

struct dwarf {
    const struct profile *profile;
    unsigned word_size;
    struct buffer info;
    struct buffer lines;
    struct buffer ranges;
    struct elf_strings strings;
};

/* An inlined scope whose end is not yet known. */
struct open_scope {
    uint32_t start;
    size_t length_at; /* in `info` */
};

/* One for each symbol that has lines. */
struct unit {
    struct dwarf *dwarf;
    uint64_t address;
    uint32_t size;
    size_t info_start;
    VECTOR(struct line_span) spans; /* by offsets from `address` */
    struct map files;               /* from a path to its number */
    struct map abstracts;           /* from a function to its entry's offset in the unit */
    VECTOR(struct open_scope) open;
};

static void unit_free(struct unit *unit)
{
    vector_free(&unit->spans);
    map_free(&unit->files);
    map_free(&unit->abstracts);
    vector_free(&unit->open);
}

/* Leaves room for a length, and gives its place. */
static size_t reserve_length(struct buffer *out)
{
    elf_put_number(out, 0, LENGTH_BYTES);
    return out->size - LENGTH_BYTES;
}

static void set_length(struct buffer *out, size_t at, uint32_t length)
{
    for (size_t i = 0; i < LENGTH_BYTES; i++, length >>= 8)
        out->bytes[at + i] = length;
}

/* The length is that of all that has followed it. */
static void close_length(struct buffer *out, size_t at)
{
    set_length(out, at, out->size - at - LENGTH_BYTES);
}

static void put_signed(struct buffer *out, int64_t number)
{
    for (; number < -0x40 || number >= 0x40; number >>= 7)
        buffer_add_byte(out, (number & 0x7f) | 0x80);
    buffer_add_byte(out, number & 0x7f);
}

static const char *file_of(const struct line_scope *scope)
{
    static const char unknown[] = UNKNOWN_NAME;
    return *scope->file ? scope->file : unknown;
}

static uint32_t file_number(const struct unit *unit, const struct line_scope *scope)
{
    return map_get(&unit->files, (uintptr_t)file_of(scope));
}

static void put_line_header(struct unit *unit)
{
    /* Bytes in an instruction, operations in one, and that each row is a statement. */
    static const uint8_t steps[] = {1, 1, true};
    /* The base and range of special opcodes, which are not used; the first of them. */
    static const uint8_t specials[] = {0, 1, DW_LNS_set_isa + 1};
    static const uint8_t operand_counts[DW_LNS_set_isa] = {0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1};
    struct buffer *out = &unit->dwarf->lines;
    elf_put_number(out, DWARF_VERSION, 2);
    size_t length_at = reserve_length(out);
    buffer_add(out, steps, sizeof steps);
    buffer_add(out, specials, sizeof specials);
    buffer_add(out, operand_counts, sizeof operand_counts);
    buffer_add_byte(out, 0); /* no folders */
    vector_each (span, &unit->spans) {
        for (size_t i = 0; i < span->scope_count; i++) {
            if (file_number(unit, &span->scopes[i]))
                continue;
            const char *path = file_of(&span->scopes[i]);
            map_put(&unit->files, (uintptr_t)path, unit->files.count + 1);
            elf_put_text(out, path);
            elf_put_number(out, 0, 3); /* its folder, date and size */
        }
    }
    buffer_add_byte(out, 0);
    close_length(out, length_at);
}

static void put_extended(struct buffer *out, uint8_t opcode, uint64_t operand, size_t size)
{
    buffer_add(out, (uint8_t[]){0, 1 + size, opcode}, 3);
    elf_put_number(out, operand, size);
}

static const struct line_scope *innermost(const struct line_span *span)
{
    return &span->scopes[span->scope_count - 1];
}

/* A sequence ends wherever the next byte has no line, so that it does not get the one before. */
static void put_line_table(struct unit *unit)
{
    struct buffer *out = &unit->dwarf->lines;
    size_t length_at = reserve_length(out);
    put_line_header(unit);
    int64_t line = 0; /* 0 between sequences */
    vector_each (span, &unit->spans) {
        const struct line_scope *scope = innermost(span);
        if (!scope->line)
            continue;
        if (!line) {
            put_extended(out, DW_LNE_set_address, unit->address + span->start,
                         unit->dwarf->word_size);
            line = 1;
        }
        buffer_add_byte(out, DW_LNS_set_file);
        buffer_add_varint(out, file_number(unit, scope));
        buffer_add_byte(out, DW_LNS_advance_line);
        put_signed(out, scope->line - line);
        buffer_add_byte(out, DW_LNS_copy);
        buffer_add_byte(out, DW_LNS_advance_pc);
        buffer_add_varint(out, span->end - span->start);
        bool goes_on = span != &vector_last(&unit->spans) && span[1].start == span->end &&
                       innermost(&span[1])->line;
        line = goes_on ? scope->line : 0;
        if (!goes_on)
            put_extended(out, DW_LNE_end_sequence, 0, 0);
    }
    close_length(out, length_at);
}

static void start_entry(struct dwarf *dwarf, enum shape shape, const char *name)
{
    buffer_add_byte(&dwarf->info, shape);
    elf_put_number(&dwarf->info, elf_strings_add(&dwarf->strings, name), 4);
}

static void put_extent(const struct unit *unit)
{
    elf_put_number(&unit->dwarf->info, unit->address, unit->dwarf->word_size);
    elf_put_number(&unit->dwarf->info, unit->size, LENGTH_BYTES);
}

static void put_abstracts(struct unit *unit)
{
    struct dwarf *dwarf = unit->dwarf;
    vector_each (span, &unit->spans) {
        for (size_t i = 1; i < span->scope_count; i++) {
            uint32_t function = span->scopes[i].function;
            if (map_get(&unit->abstracts, function))
                continue;
            map_put(&unit->abstracts, function, dwarf->info.size - unit->info_start);
            start_entry(dwarf, SHAPE_ABSTRACT,
                        dwarf->profile->functions.items[function].shown_name);
            buffer_add_byte(&dwarf->info, DW_INL_inlined);
        }
    }
}

static void open_scopes(struct unit *unit, const struct line_span *span)
{
    struct buffer *out = &unit->dwarf->info;
    while (unit->open.count + 1 < span->scope_count) {
        const struct line_scope *caller = &span->scopes[unit->open.count];
        buffer_add_byte(out, SHAPE_INLINED);
        elf_put_number(out, map_get(&unit->abstracts, caller[1].function), 4);
        buffer_add_varint(out, file_number(unit, caller));
        buffer_add_varint(out, caller->line);
        elf_put_number(out, unit->address + span->start, unit->dwarf->word_size);
        vector_push(&unit->open, (struct open_scope){span->start, reserve_length(out)});
    }
}

/* How many of a span's inlined calls go on in the next. */
static size_t count_lasting(const struct line_span *span, const struct line_span *next)
{
    size_t count = 0;
    while (next->start == span->end && count + 1 < MIN(span->scope_count, next->scope_count)) {
        const struct line_scope *a = &span->scopes[count];
        const struct line_scope *b = &next->scopes[count];
        if (a->line != b->line || a->file != b->file || a[1].function != b[1].function)
            break;
        count++;
    }
    return count;
}

static void put_inlined(struct unit *unit)
{
    struct buffer *out = &unit->dwarf->info;
    vector_each (span, &unit->spans) {
        open_scopes(unit, span);
        size_t lasting = span == &vector_last(&unit->spans) ? 0 : count_lasting(span, span + 1);
        for (; unit->open.count > lasting; unit->open.count--) {
            const struct open_scope *scope = &vector_last(&unit->open);
            set_length(out, scope->length_at, span->end - scope->start);
            buffer_add_byte(out, SHAPE_END_OF_CHILDREN);
        }
    }
}

static void put_entries(struct unit *unit, const char *name, size_t line_table)
{
    struct dwarf *dwarf = unit->dwarf;
    struct buffer *out = &dwarf->info;
    unit->info_start = reserve_length(out);
    elf_put_number(out, DWARF_VERSION, 2);
    elf_put_number(out, 0, 4); /* where its shapes are */
    buffer_add_byte(out, dwarf->word_size);
    start_entry(dwarf, SHAPE_UNIT, file_of(unit->spans.items[0].scopes));
    /* For a language that mangles, addr2line would give each inlined function its host's name. */
    buffer_add_byte(out, DW_LANG_C99);
    elf_put_number(out, line_table, 4);
    put_extent(unit);
    put_abstracts(unit);
    start_entry(dwarf, SHAPE_FUNCTION, name);
    put_extent(unit);
    put_inlined(unit);
    buffer_add_byte(out, SHAPE_END_OF_CHILDREN);
    buffer_add_byte(out, SHAPE_END_OF_CHILDREN);
    close_length(out, unit->info_start);
}

/* libdw finds a unit by these alone. */
static void put_range(const struct unit *unit)
{
    struct buffer *out = &unit->dwarf->ranges;
    size_t word_size = unit->dwarf->word_size;
    size_t length_at = reserve_length(out);
    elf_put_number(out, RANGES_VERSION, 2);
    elf_put_number(out, unit->info_start, 4);
    buffer_add_byte(out, word_size);
    elf_put_number(out, 0, 5); /* no segments, and padding */
    elf_put_number(out, unit->address, word_size);
    elf_put_number(out, unit->size, word_size);
    elf_put_number(out, 0, 2 * word_size);
    close_length(out, length_at);
}

/* Later code may have left only a part of this one, which starts at the offset `first`. */
static void clip_spans(struct unit *unit, const struct code_detail *detail, uint64_t first)
{
    const struct line_span *spans = detail->spans.items;
    for (size_t i = search_count_up_to(spans, detail->spans.count, end, first);
         i < detail->spans.count && spans[i].start < first + unit->size; i++) {
        struct line_span span = spans[i];
        span.start = MAX(span.start, first) - first;
        span.end = MIN(span.end - first, unit->size);
        vector_push(&unit->spans, span);
    }
}

static void put_unit(struct dwarf *dwarf, const struct range *range)
{
    const struct profile *profile = dwarf->profile;
    const struct code_place *place = range->value;
    CLEANUP(unit_free)
    struct unit unit = {.dwarf = dwarf,
                        .address = range->start,
                        .size = MIN(range->end - range->start, UINT32_MAX)};
    clip_spans(&unit, code_details_find(profile, place->code), range->start - place->address);
    if (!unit.spans.count)
        return;
    size_t line_table = dwarf->lines.size;
    put_line_table(&unit);
    put_entries(&unit, code_place_name(profile, place), line_table);
    put_range(&unit);
}

static struct buffer list_shapes(void)
{
    struct buffer out = {0};
    for (enum shape shape = SHAPE_UNIT; shape < SHAPE_COUNT; shape++) {
        buffer_add(&out, (uint8_t[]){shape, shapes[shape].tag, shapes[shape].has_children}, 3);
        for (size_t i = 0; shapes[shape].attributes[i][0]; i++)
            buffer_add(&out, shapes[shape].attributes[i], 2);
        elf_put_number(&out, 0, 2);
    }
    buffer_add_byte(&out, 0);
    return out;
}

static void add_section(struct elf_file *file, const char *name, struct buffer content)
{
    elf_file_add(file,
                 (struct elf_section){.name = name, .type = SHT_PROGBITS, .content = content});
}

void elf_dwarf_add(struct elf_file *file, const struct profile *profile,
                   const struct code_layout *layout)
{
    struct dwarf dwarf = {.profile = profile, .word_size = file->word_size};
    range_map_each (range, &layout->ranges)
        put_unit(&dwarf, range);
    if (!dwarf.info.size)
        return;
    add_section(file, ".debug_abbrev", list_shapes());
    add_section(file, ".debug_info", dwarf.info);
    add_section(file, ".debug_line", dwarf.lines);
    add_section(file, ".debug_aranges", dwarf.ranges);
    add_section(file, ".debug_str", elf_strings_finish(&dwarf.strings));
}
