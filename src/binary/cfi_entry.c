#include "binary/cfi_entry.h"

#include <dwarf.h>

#define ENCODING_FORMAT 0x0f
#define ENCODING_BASE 0xf0
#define ENTRY_LIMIT MIB

struct record {
    struct cursor body; /* after the id */
    uint64_t end;
    bool is_common;
    uint64_t common_offset;
};

static uint64_t read_number(struct cursor *in, uint8_t format, unsigned word_size)
{
    switch (format) {
    case DW_EH_PE_absptr:
        return cursor_unsigned(in, word_size);
    case DW_EH_PE_uleb128:
        return cursor_varint(in);
    case DW_EH_PE_sleb128:
        return cursor_signed_varint(in);
    case DW_EH_PE_udata2:
        return cursor_u16(in);
    case DW_EH_PE_sdata2:
        return (int16_t)cursor_u16(in);
    case DW_EH_PE_udata4:
        return cursor_u32(in);
    case DW_EH_PE_sdata4:
        return (int32_t)cursor_u32(in);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_u64(in);
    default:
        cursor_fail(in);
        return 0;
    }
}

uint64_t cfi_read_pointer(const struct cfi_section *section, struct cursor *in, uint8_t encoding)
{
    uint64_t base = 0;
    if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel && !in->failed)
        base = section->contents.address + (in->at - section->contents.bytes);
    else if (encoding & ENCODING_BASE)
        cursor_fail(in);
    uint64_t pointer = base + read_number(in, encoding & ENCODING_FORMAT, section->word_size);
    return section->word_size == 4 ? (uint32_t)pointer : pointer;
}

static uint64_t take_number(struct cfi_section *section, uint64_t *offset, size_t size)
{
    struct cursor in = lazy_bytes_get(&section->contents, *offset, size);
    *offset += size;
    return cursor_unsigned(&in, size);
}

static bool read_record(struct cfi_section *section, uint64_t offset, struct record *record)
{
    uint64_t length = take_number(section, &offset, sizeof(uint32_t));
    bool is_wide = length == UINT32_MAX;
    if (is_wide)
        length = take_number(section, &offset, sizeof(uint64_t));
    if (length > ENTRY_LIMIT)
        return false;
    record->body = lazy_bytes_get(&section->contents, offset, length);
    record->end = offset + length;
    if (section->is_debug_frame) {
        record->common_offset = is_wide ? cursor_u64(&record->body) : cursor_u32(&record->body);
        record->is_common = record->common_offset == (is_wide ? UINT64_MAX : UINT32_MAX);
    } else {
        uint32_t distance = cursor_u32(&record->body);
        record->common_offset = offset - distance;
        record->is_common = distance == 0;
    }
    return !record->body.failed;
}

static bool read_augmentation(const struct cfi_section *section, const char *letters,
                              struct cursor *in, struct cfi_entry *entry)
{
    entry->has_augmentation_data = *letters == 'z';
    if (!entry->has_augmentation_data) {
        /* In `.debug_frame` the assembler writes this letter alone. */
        entry->is_signal_frame = strcmp(letters, "S") == 0;
        return *letters == '\0' || entry->is_signal_frame;
    }
    struct cursor data = cursor_take(in, cursor_varint(in));
    while (*++letters) {
        if (*letters == 'R')
            entry->pointer_encoding = cursor_u8(&data);
        else if (*letters == 'P')
            read_number(&data, cursor_u8(&data) & ENCODING_FORMAT, section->word_size);
        else if (*letters == 'L')
            cursor_u8(&data);
        else if (*letters == 'S')
            entry->is_signal_frame = true;
        else
            return false;
    }
    return !data.failed;
}

static bool read_common(struct cfi_section *section, uint64_t offset, struct cfi_entry *entry)
{
    struct record record;
    if (!read_record(section, offset, &record) || !record.is_common)
        return false;
    struct cursor *in = &record.body;
    uint8_t version = cursor_u8(in);
    const char *augmentation = cursor_text(in);
    if (version != 1 && version != 3 && version != 4)
        return false;
    if (version == 4) {
        uint8_t address_size = cursor_u8(in);
        uint8_t segment_size = cursor_u8(in);
        if (address_size != section->word_size || segment_size != 0)
            return false;
    }
    entry->code_factor = cursor_varint(in);
    entry->data_factor = cursor_signed_varint(in);
    entry->return_column = version == 1 ? cursor_u8(in) : cursor_varint(in);
    if (!read_augmentation(section, augmentation, in, entry))
        return false;
    entry->common_instructions = *in;
    return !in->failed;
}

bool cfi_entry_read(struct cfi_section *section, uint64_t offset, struct cfi_entry *entry)
{
    struct record record;
    *entry = (struct cfi_entry){.pointer_encoding = DW_EH_PE_absptr};
    if (!read_record(section, offset, &record) || record.is_common ||
        !read_common(section, record.common_offset, entry))
        return false;
    struct cursor *in = &record.body;
    entry->start = cfi_read_pointer(section, in, entry->pointer_encoding);
    entry->size = cfi_read_pointer(section, in, entry->pointer_encoding & ENCODING_FORMAT);
    if (entry->has_augmentation_data)
        cursor_skip(in, cursor_varint(in));
    entry->instructions = *in;
    return !in->failed && entry->size <= UINT64_MAX - entry->start;
}

bool cfi_entry_skip(struct cfi_section *section, uint64_t *offset)
{
    struct record record;
    if (!read_record(section, *offset, &record))
        return false;
    *offset = record.end;
    return true;
}
