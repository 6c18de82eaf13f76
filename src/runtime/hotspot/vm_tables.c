#include "runtime/hotspot/vm_tables.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

#define ENTRY_LIMIT 20000
#define NAME_BYTES 160

/* Types and constants share the table of fields, each under a prefix. */
#define TYPE_PREFIX "sizeof "
#define CONSTANT_PREFIX "value "

struct reader {
    struct vm_tables *tables;
    struct remote *remote;
    const struct mapping *library;
    const char *missing; /* an export */
};

static uint64_t exported(struct reader *reader, const char *name)
{
    struct symbol symbol;
    if (binary_find_export(reader->library->image->binary, name, &symbol))
        return remote_pointer(reader->remote, symbol.address + reader->library->bias);
    reader->missing = name;
    return 0;
}

static bool read_name(const struct reader *reader, uint64_t slot, char name[NAME_BYTES])
{
    return remote_text(reader->remote, remote_pointer(reader->remote, slot), name, NAME_BYTES);
}

static void add(struct vm_tables *tables, const char *first, const char *second,
                struct vm_field entry)
{
    AUTO_FREE char *name = text_format("%s%s", first, second);
    entry.present = true;
    if (interner_add_text(&tables->names, name) > tables->entries.count)
        vector_push(&tables->entries, entry);
}

static struct vm_field find(const struct vm_tables *tables, const char *prefix, const char *names)
{
    for (size_t length; *names; names += length + (names[length] == '|')) {
        char name[2 * NAME_BYTES];
        length = strcspn(names, "|");
        snprintf(name, sizeof name, "%s%.*s", prefix, (int)length, names);
        uint32_t number = interner_find(&tables->names, name, strlen(name));
        if (number)
            return tables->entries.items[number - 1];
    }
    return (struct vm_field){0};
}

/* A table of names, each with one number. */
struct number_table {
    const char *prefix;
    const char *first, *stride, *name_at, *number_at; /* the exports that describe it */
    uint8_t width;
};

static const struct number_table types = {
    TYPE_PREFIX,
    "gHotSpotVMTypes",
    "gHotSpotVMTypeEntryArrayStride",
    "gHotSpotVMTypeEntryTypeNameOffset",
    "gHotSpotVMTypeEntrySizeOffset",
    sizeof(uint64_t),
};

static const struct number_table constants = {
    CONSTANT_PREFIX,
    "gHotSpotVMIntConstants",
    "gHotSpotVMIntConstantEntryArrayStride",
    "gHotSpotVMIntConstantEntryNameOffset",
    "gHotSpotVMIntConstantEntryValueOffset",
    sizeof(int32_t),
};

static void read_numbers(struct reader *reader, const struct number_table *table)
{
    uint64_t entry = exported(reader, table->first);
    uint64_t stride = exported(reader, table->stride);
    uint64_t name_at = exported(reader, table->name_at);
    struct vm_field number = {exported(reader, table->number_at), table->width, true};
    char name[NAME_BYTES];
    for (size_t i = 0; i < ENTRY_LIMIT && remote_pointer(reader->remote, entry + name_at);
         i++, entry += stride) {
        if (read_name(reader, entry + name_at, name))
            add(reader->tables, table->prefix, name,
                (struct vm_field){.offset = vm_field_read_signed(reader->remote, entry, number)});
    }
}

static uint8_t width_of(const struct vm_tables *tables, const char *type)
{
    if (text_ends_with(type, "*") || text_ends_with(type, "*const"))
        return sizeof(uint64_t);
    if (text_ends_with(type, "char"))
        return 1;
    const char *bare = text_after(type, "volatile ");
    bare = bare ? bare : text_after(type, "const ");
    uint64_t size = vm_tables_size(tables, bare ? bare : type);
    return size <= sizeof(uint64_t) ? size : 0;
}

static void read_fields(struct reader *reader)
{
    struct remote *remote = reader->remote;
    uint64_t entry = exported(reader, "gHotSpotVMStructs");
    uint64_t stride = exported(reader, "gHotSpotVMStructEntryArrayStride");
    uint64_t owner_at = exported(reader, "gHotSpotVMStructEntryTypeNameOffset");
    uint64_t name_at = exported(reader, "gHotSpotVMStructEntryFieldNameOffset");
    uint64_t type_at = exported(reader, "gHotSpotVMStructEntryTypeStringOffset");
    uint64_t is_static_at = exported(reader, "gHotSpotVMStructEntryIsStaticOffset");
    uint64_t offset_at = exported(reader, "gHotSpotVMStructEntryOffsetOffset");
    uint64_t address_at = exported(reader, "gHotSpotVMStructEntryAddressOffset");
    for (size_t i = 0; i < ENTRY_LIMIT && remote_pointer(remote, entry + owner_at);
         i++, entry += stride) {
        char owner[NAME_BYTES];
        char name[2 + NAME_BYTES] = "::";
        char type[NAME_BYTES];
        if (!read_name(reader, entry + owner_at, owner) ||
            !read_name(reader, entry + name_at, name + 2))
            continue;
        bool is_static = remote_number(remote, entry + is_static_at, sizeof(int32_t));
        struct vm_field field = {
            .offset = remote_pointer(remote, entry + (is_static ? address_at : offset_at)),
            .width = read_name(reader, entry + type_at, type) ? width_of(reader->tables, type) : 0,
        };
        add(reader->tables, owner, name, field);
    }
}

struct error *vm_tables_read(struct vm_tables *tables, struct remote *remote,
                             const struct mapping *library)
{
    struct reader reader = {tables, remote, library, NULL};
    vm_tables_free(tables);
    read_numbers(&reader, &types);
    read_numbers(&reader, &constants);
    read_fields(&reader);
    return reader.missing ? error_new("it does not export %s", reader.missing) : NULL;
}

struct vm_field vm_tables_field(const struct vm_tables *tables, const char *names)
{
    return find(tables, "", names);
}

uint64_t vm_tables_size(const struct vm_tables *tables, const char *type)
{
    return find(tables, TYPE_PREFIX, type).offset;
}

bool vm_tables_constant(const struct vm_tables *tables, const char *names, int64_t *value)
{
    struct vm_field entry = find(tables, CONSTANT_PREFIX, names);
    *value = (int64_t)entry.offset;
    return entry.present;
}

void vm_tables_free(struct vm_tables *tables)
{
    interner_free(&tables->names);
    vector_free(&tables->entries);
}

int64_t vm_field_read_signed(struct remote *remote, uint64_t base, struct vm_field field)
{
    uint64_t sign = field.width ? UINT64_C(1) << (8 * field.width - 1) : 0;
    return (int64_t)((vm_field_read(remote, base, field) ^ sign) - sign);
}
