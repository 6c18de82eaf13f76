#include "runtime/hotspot/classes.h"

#include "base/file.h"
#include "runtime/hotspot/symbols.h"
#include "runtime/hotspot/unsigned5.h"

#define ANCESTOR_LIMIT 64
#define FIELD_TABLE_LIMIT (64 * KIB)

/* Up to JDK 20, a field is six u2: flags, name, signature, initial value, and a tagged offset. */
#define OFFSET_TAG_BITS 2

/* From JDK 21 on, each of these flags adds a number to the field's entry. */
#define FIELD_HAS_INITIAL_VALUE 0x01
#define FIELD_IS_GENERIC 0x04
#define FIELD_IS_CONTENDED 0x10

/* Little but the names of attributes follows a source map in the pool. */
#define MAP_SLOTS_FROM_END 32
#define MAP_START "SMAP\n"

struct field {
    uint32_t name_index;
    uint32_t offset;
};

static bool symbol_equals(struct jvm *jvm, uint64_t symbol, const char *text)
{
    CLEANUP(buffer_free) struct buffer found = {0};
    return symbol_append(jvm, symbol, &found) && strcmp((const char *)found.bytes, text) == 0;
}

bool class_is_named(struct jvm *jvm, uint64_t class, const char *name)
{
    return symbol_equals(jvm, jvm_read(jvm, class, jvm->layout.class_name), name);
}

uint64_t class_ancestor(struct jvm *jvm, uint64_t class, const char *name)
{
    for (size_t i = 0; class && i < ANCESTOR_LIMIT; i++) {
        if (class_is_named(jvm, class, name))
            return class;
        class = jvm_read_named(jvm, class, "Klass::_super");
    }
    return 0;
}

static struct field read_array_field(struct cursor *in)
{
    struct field field;
    cursor_skip(in, sizeof(uint16_t));
    field.name_index = cursor_u16(in);
    cursor_skip(in, 2 * sizeof(uint16_t));
    field.offset = cursor_u32(in) >> OFFSET_TAG_BITS;
    return field;
}

static struct field read_stream_field(struct cursor *in, unsigned version)
{
    struct field field;
    field.name_index = unsigned5_read(in, version);
    unsigned5_read(in, version); /* the signature */
    field.offset = unsigned5_read(in, version);
    unsigned5_read(in, version); /* the access flags */
    uint32_t flags = unsigned5_read(in, version);
    flags &= FIELD_HAS_INITIAL_VALUE | FIELD_IS_GENERIC | FIELD_IS_CONTENDED;
    for (; flags; flags &= flags - 1)
        unsigned5_read(in, version);
    return field;
}

uint32_t class_field_offset(struct jvm *jvm, uint64_t class, const char *name)
{
    unsigned version = jvm->layout.version;
    uint64_t stream = jvm_read_named(jvm, class, "InstanceKlass::_fieldinfo_stream");
    uint64_t table = stream ? stream : jvm_read_named(jvm, class, "InstanceKlass::_fields");
    uint64_t size =
        jvm_read_named(jvm, table, "Array<int>::_length") * (stream ? 1 : sizeof(uint16_t));
    if (!size || size > FIELD_TABLE_LIMIT)
        return 0;
    AUTO_FREE uint8_t *bytes = allocate(size);
    uint64_t data = vm_tables_field(&jvm->tables, "Array<u1>::_data").offset;
    if (!remote_read(&jvm->remote, table + data, bytes, size))
        return 0;

    struct cursor in = cursor_over(bytes, size);
    uint64_t count = stream ? unsigned5_read(&in, version)
                            : jvm_read_named(jvm, class, "InstanceKlass::_java_fields_count");
    if (stream)
        unsigned5_read(&in, version); /* how many fields the JVM added after these */
    uint64_t slots =
        jvm_read_named(jvm, class, "InstanceKlass::_constants") + jvm->layout.pool_bytes;
    while (count-- && in.left) {
        struct field field = stream ? read_stream_field(&in, version) : read_array_field(&in);
        uint64_t slot = slots + field.name_index * sizeof(uint64_t);
        if (!in.failed && symbol_equals(jvm, remote_pointer(&jvm->remote, slot), name))
            return field.offset;
    }
    return 0;
}

static bool is_source_map(struct jvm *jvm, uint64_t symbol)
{
    char start[sizeof MAP_START - 1];
    uint64_t body = (symbol & ~UINT64_C(1)) + jvm->layout.symbol_body.offset;
    return remote_read(&jvm->remote, body, start, sizeof start) &&
           memcmp(start, MAP_START, sizeof start) == 0;
}

void class_append_source_map(struct jvm *jvm, uint64_t pool, struct buffer *texts)
{
    uint64_t length = jvm_read(jvm, pool, jvm->layout.pool_length);
    for (uint64_t back = 1; back < length && back <= MAP_SLOTS_FROM_END; back++) {
        uint64_t slot = pool + jvm->layout.pool_bytes + (length - back) * sizeof(uint64_t);
        uint64_t symbol = remote_pointer(&jvm->remote, slot);
        if (symbol && is_source_map(jvm, symbol)) {
            symbol_append(jvm, symbol, texts);
            return;
        }
    }
    buffer_add_byte(texts, 0);
}
