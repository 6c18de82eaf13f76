/* Mono's own symbol files, as mcs writes them. A method's lines are a DWARF line program. */
#include <stdio.h>

#include "symbols.h"

#define MAGIC UINT64_C(0x45e82623fd7fa614)
#define MAJOR_VERSION 50
#define HEADER_SIZE 32
#define SOURCE_ENTRY_SIZE 8
#define METHOD_ENTRY_SIZE 12
#define HIDDEN_LINE 0xfeefee

/* The words after the header. */
enum field {
    SOURCE_TABLE = 7,
    METHOD_COUNT = 9,
    METHOD_TABLE = 10,
    LINE_BASE = 16,
    LINE_RANGE = 17,
    OPCODE_BASE = 18,
};

enum opcode {
    EXTENDED = 0,
    COPY = 1,
    ADD_OFFSET = 2,
    ADD_LINE = 3,
    SET_FILE = 4,
    ADD_MOST = 8
};
enum {
    END_SEQUENCE = 1
};

static uint32_t word_at(struct cursor file, uint64_t offset)
{
    struct cursor in = cursor_from(file, offset);
    return cursor_u32(&in);
}

static uint32_t field_of(struct cursor file, enum field field)
{
    return word_at(file, HEADER_SIZE + field * sizeof(uint32_t));
}

const uint8_t *mdb_guid(struct cursor file)
{
    if (cursor_u64(&file) != MAGIC || cursor_u32(&file) != MAJOR_VERSION)
        return NULL;
    cursor_skip(&file, sizeof(uint32_t));
    return cursor_bytes(&file, SYMBOLS_GUID_SIZE);
}

/* 0 if the method has none. */
static uint32_t find_program(struct cursor file, uint32_t token)
{
    uint64_t table = field_of(file, METHOD_TABLE);
    for (uint64_t low = 0, high = field_of(file, METHOD_COUNT); low < high;) {
        uint64_t middle = low + (high - low) / 2;
        uint64_t entry = table + middle * METHOD_ENTRY_SIZE;
        uint32_t found = word_at(file, entry);
        if (found == token)
            return word_at(file, entry + 2 * sizeof(uint32_t));
        if (found < token)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

void mdb_read_points(struct cursor file, uint32_t token, struct source_points *points)
{
    uint32_t program = find_program(file, token);
    uint32_t line_base = field_of(file, LINE_BASE);
    uint32_t line_range = field_of(file, LINE_RANGE);
    uint8_t opcode_base = field_of(file, OPCODE_BASE);
    if (!program || !line_range)
        return;
    uint32_t offset = 0;
    uint32_t line = 1;
    uint32_t document = 1;
    for (struct cursor in = cursor_from(file, program); in.left;) {
        uint8_t opcode = cursor_u8(&in);
        if (opcode == EXTENDED) {
            struct cursor operation = cursor_take(&in, cursor_u8(&in));
            if (cursor_u8(&operation) == END_SEQUENCE)
                return;
        } else if (opcode >= opcode_base) {
            offset += (opcode - opcode_base) / line_range;
            line += line_base + (opcode - opcode_base) % line_range;
            opcode = COPY;
        } else if (opcode == ADD_OFFSET) {
            offset += cursor_varint(&in);
        } else if (opcode == ADD_LINE) {
            line += cursor_varint(&in);
        } else if (opcode == SET_FILE) {
            document = cursor_varint(&in);
        } else if (opcode == ADD_MOST) {
            offset += (UINT8_MAX - opcode_base) / line_range;
        } else if (opcode != COPY) {
            return;
        }
        if (opcode == COPY && line != HIDDEN_LINE && (int32_t)line > 0)
            source_points_add(points, offset, line, document);
    }
}

void mdb_read_path(struct cursor file, uint32_t document, char path[AGENT_NAME_SIZE])
{
    if (!document)
        return;
    uint64_t entry = field_of(file, SOURCE_TABLE) + (uint64_t)(document - 1) * SOURCE_ENTRY_SIZE;
    uint32_t name = word_at(file, entry + sizeof(uint32_t));
    struct cursor in = cursor_from(file, name);
    struct cursor text = cursor_take(&in, cursor_varint(&in));
    if (name && text.left)
        snprintf(path, AGENT_NAME_SIZE, "%.*s", (int)text.left, (const char *)text.at);
}
