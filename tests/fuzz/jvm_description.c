#include "jvm_description.h"

#include "base/text.h"
#include "fuzz.h"
#include "made_vm.h"

#define WORD sizeof(uint64_t)

/* One kind of entry serves all three tables. */
struct entry {
    uint64_t owner, name, type, is_static, value;
};

enum {
    TYPES = 0x100,
    CONSTANTS = 0x400,
    FIELDS = 0x500,
    TEXTS = 0x1800,
};

static const struct described exported[] = {
    {"gHotSpotVMTypes", DESCRIPTION + TYPES},
    {"gHotSpotVMTypeEntryArrayStride", sizeof(struct entry)},
    {"gHotSpotVMTypeEntryTypeNameOffset", offsetof(struct entry, name)},
    {"gHotSpotVMTypeEntrySizeOffset", offsetof(struct entry, value)},
    {"gHotSpotVMIntConstants", DESCRIPTION + CONSTANTS},
    {"gHotSpotVMIntConstantEntryArrayStride", sizeof(struct entry)},
    {"gHotSpotVMIntConstantEntryNameOffset", offsetof(struct entry, name)},
    {"gHotSpotVMIntConstantEntryValueOffset", offsetof(struct entry, value)},
    {"gHotSpotVMStructs", DESCRIPTION + FIELDS},
    {"gHotSpotVMStructEntryArrayStride", sizeof(struct entry)},
    {"gHotSpotVMStructEntryTypeNameOffset", offsetof(struct entry, owner)},
    {"gHotSpotVMStructEntryFieldNameOffset", offsetof(struct entry, name)},
    {"gHotSpotVMStructEntryTypeStringOffset", offsetof(struct entry, type)},
    {"gHotSpotVMStructEntryIsStaticOffset", offsetof(struct entry, is_static)},
    {"gHotSpotVMStructEntryOffsetOffset", offsetof(struct entry, value)},
    {"gHotSpotVMStructEntryAddressOffset", offsetof(struct entry, value)},
};

struct pen {
    uint8_t *bytes;
    size_t types, constants, fields, texts; /* where the next of each goes */
};

static uint64_t add_text(struct pen *pen, const char *text, size_t length)
{
    size_t at = pen->texts;
    pen->texts += length + 1;
    FUZZ_CHECK(pen->texts <= DESCRIPTION_BYTES);
    memcpy(pen->bytes + at, text, length);
    return DESCRIPTION + at;
}

static void add_entry(struct pen *pen, size_t *table, const char *name, struct entry entry)
{
    entry.name = add_text(pen, name, strlen(name));
    memcpy(pen->bytes + *table, &entry, sizeof entry);
    *table += sizeof entry;
}

/* The types of fields differ, but not their width. */
static void add_field(struct pen *pen, const struct described *row)
{
    static const char *const types[] = {"int*", "long", "const long", "volatile long"};
    const char *type = types[row->value / WORD % COUNT_OF(types)];
    const char *name = strrchr(row->name, ':') + 1;
    uint64_t owner = add_text(pen, row->name, name - strlen("::") - row->name);
    add_entry(
        pen, &pen->fields, name,
        (struct entry){owner, .type = add_text(pen, type, strlen(type)), .value = row->value});
}

void jvm_describe(uint8_t bytes[DESCRIPTION_BYTES], const struct described *rows, size_t count)
{
    struct pen pen = {bytes, TYPES, CONSTANTS, FIELDS, TEXTS};
    for (size_t i = 0; i < COUNT_OF(exported); i++)
        memcpy(bytes + i * WORD, &exported[i].value, WORD);
    add_entry(&pen, &pen.types, "long", (struct entry){.value = WORD});
    for (const struct described *row = rows; row < rows + count; row++) {
        const char *type = text_after(row->name, "sizeof ");
        const char *constant = text_after(row->name, "value ");
        if (type || constant)
            add_entry(&pen, type ? &pen.types : &pen.constants, type ? type : constant,
                      (struct entry){.value = row->value});
        else
            add_field(&pen, row);
    }
    FUZZ_CHECK(pen.types < CONSTANTS && pen.constants < FIELDS && pen.fields < TEXTS);
}

struct binary *jvm_make_library(void)
{
    struct made_export exports[COUNT_OF(exported)];
    for (size_t i = 0; i < COUNT_OF(exported); i++)
        exports[i] = (struct made_export){exported[i].name, i * WORD, WORD};
    return fuzz_make_binary(exports, COUNT_OF(exports), cursor_over("", 1), cursor_over("", 1));
}
