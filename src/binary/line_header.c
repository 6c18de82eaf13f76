#include "binary/line_header.h"

#include <dwarf.h>
#include <limits.h>

#include "base/buffer.h"
#include "base/text.h"

#define FILE_LIMIT 100000
#define DATA16_BYTES 16

struct reader {
    const struct line_sections *sections;
    struct cursor in;
    size_t offset_size;
};

static const char *read_indirect_text(struct reader *reader, struct cursor strings)
{
    cursor_skip(&strings, cursor_unsigned(&reader->in, reader->offset_size));
    const char *text = cursor_text(&strings);
    return strings.failed ? NULL : text;
}

/* Gives a text as `name`, and a number as `directory`. */
static struct line_file read_form(struct reader *reader, uint64_t form)
{
    struct cursor *in = &reader->in;
    struct line_file value = {0};
    if (form == DW_FORM_string)
        value.name = cursor_text(in);
    else if (form == DW_FORM_line_strp)
        value.name = read_indirect_text(reader, reader->sections->line_strings);
    else if (form == DW_FORM_strp)
        value.name = read_indirect_text(reader, reader->sections->strings);
    else if (form == DW_FORM_udata)
        value.directory = cursor_varint(in);
    else if (form == DW_FORM_data1)
        value.directory = cursor_u8(in);
    else if (form == DW_FORM_data2)
        value.directory = cursor_u16(in);
    else if (form == DW_FORM_data4)
        cursor_u32(in);
    else if (form == DW_FORM_data8)
        cursor_u64(in);
    else if (form == DW_FORM_data16)
        cursor_skip(in, DATA16_BYTES);
    else if (form == DW_FORM_block)
        cursor_skip(in, cursor_varint(in));
    else
        cursor_fail(in);
    return value;
}

/* Since DWARF 5, a list starts by saying which fields its items have. */
static void read_described_list(struct reader *reader, line_files *list)
{
    struct cursor *in = &reader->in;
    unsigned field_count = cursor_u8(in);
    struct cursor all_fields = *in;
    for (unsigned i = 0; i < 2 * field_count; i++)
        cursor_varint(in);
    uint64_t count = cursor_varint(in);
    if (count > FILE_LIMIT || (count && field_count == 0))
        cursor_fail(in);
    while (list->count < count && !in->failed) {
        struct line_file item = {0};
        struct cursor fields = all_fields;
        for (unsigned i = 0; i < field_count; i++) {
            uint64_t content = cursor_varint(&fields);
            struct line_file value = read_form(reader, cursor_varint(&fields));
            if (content == DW_LNCT_path)
                item.name = value.name;
            else if (content == DW_LNCT_directory_index)
                item.directory = value.directory;
        }
        vector_push(list, item);
    }
}

static void read_plain_lists(struct cursor *in, struct line_header *header)
{
    vector_push(&header->directories, (struct line_file){0});
    for (const char *name; header->directories.count < FILE_LIMIT && *(name = cursor_text(in));)
        vector_push(&header->directories, (struct line_file){.name = name});
    vector_push(&header->files, (struct line_file){0});
    for (const char *name; header->files.count < FILE_LIMIT && *(name = cursor_text(in));) {
        vector_push(&header->files, (struct line_file){name, cursor_varint(in)});
        cursor_varint(in); /* time */
        cursor_varint(in); /* size */
    }
}

bool line_header_read(const struct line_sections *sections, uint64_t offset,
                      struct line_header *header)
{
    *header = (struct line_header){0};
    struct reader reader = {.sections = sections, .offset_size = sizeof(uint32_t)};
    struct cursor unit = sections->lines;
    cursor_skip(&unit, offset);
    uint64_t length = cursor_u32(&unit);
    if (length == UINT32_MAX) {
        reader.offset_size = sizeof(uint64_t);
        length = cursor_u64(&unit);
    }
    unit = cursor_take(&unit, length);
    uint16_t version = cursor_u16(&unit);
    if (version < 2 || version > 5)
        return false;
    if (version == 5)
        cursor_u16(&unit); /* sizes of an address and a segment */
    reader.in = cursor_take(&unit, cursor_unsigned(&unit, reader.offset_size));
    header->program = unit;

    struct cursor *in = &reader.in;
    header->instruction_size = cursor_u8(in);
    if (version >= 4)
        cursor_u8(in); /* operations in an instruction */
    cursor_u8(in);     /* whether a row is a statement by default */
    header->line_base = (int8_t)cursor_u8(in);
    header->line_range = cursor_u8(in);
    header->first_special = cursor_u8(in);
    header->operand_counts = cursor_bytes(in, header->first_special - UINT64_C(1));
    if (version == 5) {
        read_described_list(&reader, &header->directories);
        read_described_list(&reader, &header->files);
    } else {
        read_plain_lists(in, header);
    }
    return !in->failed && header->line_range != 0;
}

/* Drops `.` and `name/..`, so that a file has one path, whoever includes it. */
static void add_path(struct buffer *out, const char *path)
{
    if (!path || strnlen(path, PATH_MAX) == PATH_MAX)
        return;
    if (*path == '/') {
        out->size = 0;
        buffer_add_byte(out, '/');
    }
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        const char *last = path_basename(buffer_text(out));
        if (length == 2 && text_starts_with(path, "..") && *last && strcmp(last, "..") != 0) {
            out->size -= strlen(last);
            out->size -= out->size > 1;
        } else if (length > 1 || (length == 1 && *path != '.')) {
            buffer_add_text(out, *last ? "/" : "");
            buffer_add(out, path, length);
        }
    }
}

char *line_header_path(const struct line_header *header, uint64_t number,
                       const char *working_directory)
{
    if (number >= header->files.count)
        return NULL;
    const struct line_file *file = &header->files.items[number];
    if (!file->name || file->directory >= header->directories.count)
        return NULL;
    struct buffer path = {0};
    add_path(&path, working_directory ? working_directory : header->directories.items[0].name);
    /* The assembler may put a file's own directory first. */
    const char *directory = header->directories.items[file->directory].name;
    if (file->directory || (directory && *directory == '/'))
        add_path(&path, directory);
    add_path(&path, file->name);
    return buffer_text(&path);
}

void line_header_free(struct line_header *header)
{
    vector_free(&header->directories);
    vector_free(&header->files);
}
