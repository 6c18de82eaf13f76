/* Portable PDB: ECMA-335 metadata whose first two tables are the documents and the methods. */
#include <mono/metadata/tokentype.h>

#include "symbols.h"

#define SIGNATURE 0x424a5342
#define STREAM_NAME_LIMIT 32
#define DOCUMENTS_AND_METHODS (UINT64_C(3) << 0x30)
#define TABLES_UP_TO_METHODS ((UINT64_C(1) << 0x32) - 1)
#define WIDE_GUIDS 2
#define WIDE_BLOBS 4
#define TOKEN_ROW_MASK 0xffffff

struct tables {
    struct cursor documents;
    struct cursor methods;
    struct cursor blobs;
    size_t blob_width;
    size_t document_width; /* of a document's number */
    size_t document_size;
};

static struct cursor find_stream(struct cursor file, const char *wanted)
{
    struct cursor in = file;
    if (cursor_u32(&in) != SIGNATURE)
        cursor_fail(&in);
    cursor_skip(&in, 2 * sizeof(uint32_t));
    cursor_skip(&in, cursor_u32(&in)); /* the version's text */
    cursor_skip(&in, sizeof(uint16_t));
    for (unsigned count = cursor_u16(&in); count && in.left; count--) {
        struct cursor stream = cursor_from(file, cursor_u32(&in));
        uint32_t size = cursor_u32(&in);
        size_t length = strnlen((const char *)in.at, MIN(in.left, STREAM_NAME_LIMIT));
        const uint8_t *name = cursor_bytes(&in, (length + 4) & ~(size_t)3);
        if (name && length == strlen(wanted) && memcmp(name, wanted, length) == 0)
            return cursor_take(&stream, size);
    }
    return (struct cursor){.failed = true};
}

const uint8_t *pdb_guid(struct cursor file)
{
    struct cursor stream = find_stream(file, "#Pdb");
    return cursor_bytes(&stream, SYMBOLS_GUID_SIZE);
}

static struct tables read_tables(struct cursor file)
{
    struct cursor in = find_stream(file, "#~");
    cursor_skip(&in, sizeof(uint32_t) + sizeof(uint16_t));
    uint8_t heaps = cursor_u16(&in);
    uint64_t present = cursor_u64(&in);
    cursor_skip(&in, sizeof(uint64_t));
    if ((present & TABLES_UP_TO_METHODS) != DOCUMENTS_AND_METHODS)
        cursor_fail(&in);
    struct cursor counts = cursor_take(&in, __builtin_popcountll(present) * sizeof(uint32_t));
    uint64_t documents = cursor_u32(&counts);
    uint64_t methods = cursor_u32(&counts);
    struct tables tables = {
        .blobs = find_stream(file, "#Blob"),
        .blob_width = heaps & WIDE_BLOBS ? 4 : 2,
        .document_width = documents > UINT16_MAX ? 4 : 2,
    };
    tables.document_size = 2 * (tables.blob_width + (heaps & WIDE_GUIDS ? 4 : 2));
    tables.documents = cursor_take(&in, documents * tables.document_size);
    tables.methods = cursor_take(&in, methods * (tables.document_width + tables.blob_width));
    return tables;
}

/* One, two or four bytes, the highest first. `bits` gets how many bits that form holds. */
static uint32_t read_packed(struct cursor *in, unsigned *bits)
{
    uint32_t value = cursor_u8(in);
    *bits = value < 0x80 ? 7 : value < 0xc0 ? 14 : 29;
    for (unsigned more = *bits / 8; more; more--)
        value = value << 8 | cursor_u8(in);
    return value & ((UINT32_C(1) << *bits) - 1);
}

static uint32_t read_unsigned(struct cursor *in)
{
    unsigned bits;
    return read_packed(in, &bits);
}

/* The sign has been rotated into the lowest bit. */
static uint32_t read_signed(struct cursor *in)
{
    unsigned bits;
    uint32_t value = read_packed(in, &bits);
    return (value >> 1) - ((value & 1) << (bits - 1));
}

static struct cursor blob_at(const struct tables *tables, uint64_t offset)
{
    struct cursor in = cursor_from(tables->blobs, offset);
    return cursor_take(&in, read_unsigned(&in));
}

static void read_sequence(struct cursor in, uint32_t document, struct source_points *points)
{
    read_unsigned(&in); /* the signature of its locals */
    if (!document)
        document = read_unsigned(&in);
    uint32_t offset = 0;
    uint32_t line = 0;
    for (bool is_first = true; in.left; is_first = false) {
        uint32_t advance = read_unsigned(&in);
        if (!advance && !is_first) {
            document = read_unsigned(&in);
            continue;
        }
        offset += advance;
        uint32_t lines = read_unsigned(&in);
        uint32_t columns = read_unsigned(&in);
        if (!lines && !columns)
            continue; /* a hidden point */
        line += line ? read_signed(&in) : read_unsigned(&in);
        read_unsigned(&in); /* the column */
        if (!in.failed)
            source_points_add(points, offset, line, document);
    }
}

void pdb_read_points(struct cursor file, uint32_t token, struct source_points *points)
{
    uint64_t number = token & TOKEN_ROW_MASK;
    if (token - number != MONO_TOKEN_METHOD_DEF || !number)
        return;
    struct tables tables = read_tables(file);
    struct cursor row =
        cursor_from(tables.methods, (number - 1) * (tables.document_width + tables.blob_width));
    uint32_t document = cursor_unsigned(&row, tables.document_width);
    read_sequence(blob_at(&tables, cursor_unsigned(&row, tables.blob_width)), document, points);
}

/* A path is a separator, and then a blob for each of its parts. */
void pdb_read_path(struct cursor file, uint32_t document, char path[AGENT_NAME_SIZE])
{
    struct tables tables = read_tables(file);
    struct cursor row = cursor_from(tables.documents, (document - 1) * tables.document_size);
    struct cursor parts = blob_at(&tables, cursor_unsigned(&row, tables.blob_width));
    char separator = (char)cursor_u8(&parts);
    size_t length = 0;
    while (parts.left) {
        struct cursor part = blob_at(&tables, read_unsigned(&parts));
        if (length + part.left + 1 >= AGENT_NAME_SIZE)
            break;
        if (part.left)
            memcpy(path + length, part.at, part.left);
        length += part.left;
        if (separator && parts.left)
            path[length++] = separator;
    }
    path[length] = '\0';
}
