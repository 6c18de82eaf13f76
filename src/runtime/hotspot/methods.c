#include "runtime/hotspot/methods.h"

#include <xxhash.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "jit/line_order.h"
#include "runtime/hotspot/classes.h"
#include "runtime/hotspot/java_names.h"
#include "runtime/hotspot/kotlin_lines.h"
#include "runtime/hotspot/symbols.h"
#include "runtime/hotspot/turnover.h"
#include "runtime/hotspot/unsigned5.h"

#define LINE_TABLE_LIMIT (512 * KIB)
#define LINE_TABLE_PIECE 128
#define LINE_ESCAPE 0xff
#define LINE_STEP_BITS 3

#define USUAL_SYMBOL_BYTES 256
#define CLASS_SLOTS 4093

#define NO_ERA UINT64_MAX

/* What the methods of one class share. It stays valid for as long as a method would. */
struct known_class {
    uint64_t pool;
    uint64_t holder;
    uint64_t era;
    struct buffer symbols; /* its name, its source file's, and its source map */
    size_t source_file, source_map;
};

struct methods {
    struct map by_address;
    VECTOR(struct code *) replaced; /* frames of this round may still point at them */
    struct interner texts;
    struct interner functions;
    size_t new_count; /* since all were forgotten */
    struct known_class classes[CLASS_SLOTS];

    /* The method being read. */
    struct buffer symbols;
    struct buffer table;
    VECTOR(struct code_line) lines;
};

/* Offsets into `symbols`. */
struct raw_method {
    size_t class_name, name, descriptor, source_file, source_map;
    uint64_t bytecodes;
    uint64_t size;
};

struct methods *methods_new(void)
{
    return allocate_zeroed(1, sizeof(struct methods));
}

static bool read_symbol(struct jvm *jvm, uint64_t symbol, size_t *offset)
{
    *offset = jvm->methods->symbols.size;
    return symbol_append(jvm, symbol, &jvm->methods->symbols);
}

static uint64_t pool_slot(const struct jvm *jvm, uint64_t pool, uint64_t index)
{
    return pool + jvm->layout.pool_bytes + index * sizeof(uint64_t);
}

static bool read_pool_symbol(struct jvm *jvm, uint64_t pool, uint64_t index, size_t *offset)
{
    bool valid = index && index < jvm_read(jvm, pool, jvm->layout.pool_length);
    uint64_t slot = pool_slot(jvm, pool, index);
    return read_symbol(jvm, valid ? remote_pointer(&jvm->remote, slot) : 0, offset);
}

/* False if the table goes on past these bytes. */
static bool parse_lines(struct methods *methods, unsigned version)
{
    struct cursor in = cursor_over(methods->table.bytes, methods->table.size);
    struct code_line entry = {0};
    methods->lines.count = 0;
    for (uint8_t byte; (byte = cursor_u8(&in));) {
        bool is_long = byte == LINE_ESCAPE;
        entry.offset +=
            is_long ? unsigned5_read_signed(&in, version) : (unsigned)byte >> LINE_STEP_BITS;
        entry.line +=
            is_long ? unsigned5_read_signed(&in, version) : byte & ((1U << LINE_STEP_BITS) - 1);
        vector_push(&methods->lines, entry);
    }
    return !in.failed;
}

/* The table follows the bytecodes, and only its terminator tells its length. */
static void read_lines(struct jvm *jvm, uint64_t address)
{
    struct methods *methods = jvm->methods;
    struct buffer *table = &methods->table;
    for (table->size = 0; table->size < LINE_TABLE_LIMIT;) {
        for (size_t wanted = 2 * table->size + 1; table->size < wanted;) {
            uint64_t next = address + table->size;
            size_t piece = LINE_TABLE_PIECE - next % LINE_TABLE_PIECE;
            if (!remote_read(&jvm->remote, next, buffer_room(table, piece), piece))
                address = 0;
            if (!address)
                break;
            table->size += piece;
        }
        if (parse_lines(methods, jvm->layout.version)) {
            vector_sort(&methods->lines, code_line_compare);
            return;
        }
        if (!address)
            break;
    }
    methods->lines.count = 0;
}

/* Starts `symbols` anew. Redefinition can free a pool at any time, so its holder is always read. */
static bool read_class(struct jvm *jvm, uint64_t pool, struct raw_method *raw)
{
    const struct layout *layout = &jvm->layout;
    struct buffer *symbols = &jvm->methods->symbols;
    struct known_class *known = &jvm->methods->classes[pool / sizeof(uint64_t) % CLASS_SLOTS];
    uint64_t holder = jvm_read(jvm, pool, layout->pool_holder);
    symbols->size = 0;
    if (!holder)
        return false;
    if (known->pool == pool && known->holder == holder && known->era == jvm->turnover.era) {
        buffer_add(symbols, known->symbols.bytes, known->symbols.size);
        raw->class_name = 0;
        raw->source_file = known->source_file;
        raw->source_map = known->source_map;
        return true;
    }
    if (!read_symbol(jvm, jvm_read(jvm, holder, layout->class_name), &raw->class_name))
        return false;
    uint64_t source = layout->pool_source_index.present
                          ? jvm_read(jvm, pool, layout->pool_source_index)
                          : jvm_read(jvm, holder, layout->class_source_index);
    read_pool_symbol(jvm, pool, source, &raw->source_file);
    const char *file = (const char *)symbols->bytes + raw->source_file;
    raw->source_map = symbols->size;
    if (text_ends_with(file, ".kt") || text_ends_with(file, ".kts"))
        class_append_source_map(jvm, pool, symbols);
    else
        buffer_add_byte(symbols, 0);
    *known = (struct known_class){pool,           holder,           jvm->turnover.era,
                                  known->symbols, raw->source_file, raw->source_map};
    known->symbols.size = 0;
    buffer_add(&known->symbols, symbols->bytes, symbols->size);
    return true;
}

/* Two system calls in place of five. */
static void expect_names(struct jvm *jvm, uint64_t fixed, uint64_t pool)
{
    const struct layout *layout = &jvm->layout;
    struct remote *remote = &jvm->remote;
    struct remote_span slots[] = {
        {pool_slot(jvm, pool, jvm_read(jvm, fixed, layout->name_index)), sizeof(uint64_t)},
        {pool_slot(jvm, pool, jvm_read(jvm, fixed, layout->signature_index)), sizeof(uint64_t)},
        {pool, layout->pool_bytes},
    };
    remote_expect(remote, slots, COUNT_OF(slots));
    struct remote_span symbols[] = {
        {remote_pointer(remote, slots[0].address) & ~UINT64_C(1), USUAL_SYMBOL_BYTES},
        {remote_pointer(remote, slots[1].address) & ~UINT64_C(1), USUAL_SYMBOL_BYTES},
    };
    remote_expect(remote, symbols, COUNT_OF(symbols));
}

static bool read_method(struct jvm *jvm, uint64_t address, struct raw_method *raw)
{
    const struct layout *layout = &jvm->layout;
    jvm->methods->lines.count = 0;
    uint64_t fixed = address % sizeof(uint64_t) ? 0 : jvm_read(jvm, address, layout->const_method);
    uint64_t pool = fixed ? jvm_read(jvm, fixed, layout->constants) : 0;
    if (pool)
        expect_names(jvm, fixed, pool);
    if (!pool || !read_class(jvm, pool, raw) ||
        !read_pool_symbol(jvm, pool, jvm_read(jvm, fixed, layout->name_index), &raw->name) ||
        !read_pool_symbol(jvm, pool, jvm_read(jvm, fixed, layout->signature_index),
                          &raw->descriptor) ||
        jvm->methods->symbols.bytes[raw->descriptor] != '(')
        return false;
    raw->bytecodes = fixed + layout->const_method_bytes;
    raw->size = (uint16_t)jvm_read(jvm, fixed, layout->code_size);
    if (jvm_read(jvm, fixed, layout->method_flags) & layout->has_lines_flag)
        read_lines(jvm, raw->bytecodes + raw->size);
    return true;
}

static uint64_t fingerprint(const struct methods *methods, const struct raw_method *raw)
{
    uint64_t hash = XXH3_64bits_withSeed(methods->symbols.bytes, methods->symbols.size,
                                         raw->bytecodes ^ raw->size << 48);
    return XXH3_64bits_withSeed(methods->lines.items,
                                methods->lines.count * sizeof(struct code_line), hash);
}

static const char *keep_text(struct methods *methods, const char *text)
{
    return text ? interner_text(&methods->texts, interner_add_text(&methods->texts, text)) : NULL;
}

const struct source_function *methods_keep_function(struct methods *methods,
                                                    const struct source_function *function)
{
    struct source_function kept;
    memset(&kept, 0, sizeof kept); /* its padding is a part of the key */
    kept.name = keep_text(methods, function->name);
    kept.signature = keep_text(methods, function->signature);
    kept.module = keep_text(methods, function->module);
    kept.file = keep_text(methods, function->file);
    kept.line = function->line;
    kept.flags = function->flags;
    uint32_t number = interner_add(&methods->functions, &kept, sizeof kept, NULL);
    return (const void *)interner_text(&methods->functions, number);
}

static const struct source_function *name_function(struct methods *methods,
                                                   const struct raw_method *raw)
{
    const char *symbols = (const char *)methods->symbols.bytes;
    struct java_method java = {symbols + raw->class_name, symbols + raw->name,
                               symbols + raw->descriptor, symbols + raw->source_file,
                               methods->lines.count ? methods->lines.items[0].line : 0};
    CLEANUP(arena_free) struct arena arena = {0};
    struct source_function named = java_name_method(&java, &arena);
    return methods_keep_function(methods, &named);
}

static void fill(struct methods *methods, struct method *method, const struct raw_method *raw)
{
    if (method->bytecode)
        vector_push(&methods->replaced, method->bytecode);
    methods->new_count++;
    method->function = name_function(methods, raw);
    method->first_seen = clock_now();

    /* No map of the process holds this code, so its strings are read only in a round that uses it.
     */
    struct code *code = method->bytecode = code_new(raw->bytecodes, MAX(raw->size, 1), "", 0);
    code->function = *method->function;
    code->kind = HOTSPOT_CODE;
    code->flags = CODE_BYTECODE;
    code->tier = TIER_INTERPRETER;
    code->load_time = method->first_seen;
    code->lines.items =
        bytes_copy(methods->lines.items, methods->lines.count * sizeof(struct code_line));
    code->lines.count = code->lines.capacity = methods->lines.count;
    kotlin_map_apply((const char *)methods->symbols.bytes + raw->source_map, code->lines.items,
                     code->lines.count);
}

const struct method *methods_find(struct jvm *jvm, uint64_t address)
{
    struct methods *methods = jvm->methods;
    struct method *method = map_get_pointer(&methods->by_address, address);
    if (method && method->era == jvm->turnover.era)
        return method;
    struct raw_method raw;
    if (!address || !read_method(jvm, address, &raw))
        return method && turnover_is_calm(jvm) && jvm_has_ended(jvm) ? method : NULL;
    uint64_t found = fingerprint(methods, &raw);
    if (method && method->fingerprint != found)
        turnover_note_method_reuse(jvm);
    if (!method) {
        method = allocate_zeroed(1, sizeof *method);
        map_put_pointer(&methods->by_address, address, method);
    }
    if (!method->bytecode || method->fingerprint != found)
        fill(methods, method, &raw);
    method->fingerprint = found;
    method->era = jvm->turnover.era;
    return method;
}

void methods_doubt(struct jvm *jvm, uint64_t address)
{
    struct method *method = map_get_pointer(&jvm->methods->by_address, address);
    if (method)
        method->era = NO_ERA;
}

uint32_t method_line(const struct method *method, uint32_t index)
{
    const struct code_line *line = code_line_at(method->bytecode, index);
    return line ? line->line : 0;
}

static void forget_all(struct methods *methods)
{
    map_each (entry, &methods->by_address) {
        code_release(((struct method *)entry->pointer)->bytecode);
        free(entry->pointer);
    }
    map_free(&methods->by_address);
    interner_free(&methods->texts);
    interner_free(&methods->functions);
    methods->new_count = 0;
}

bool methods_begin_round(struct methods *methods)
{
    vector_each (code, &methods->replaced)
        code_release(*code);
    methods->replaced.count = 0;
    if (methods->new_count < METHOD_LIMIT)
        return false;
    forget_all(methods);
    return true;
}

void methods_free(struct methods *methods)
{
    methods_begin_round(methods);
    forget_all(methods);
    for (size_t i = 0; i < CLASS_SLOTS; i++)
        buffer_free(&methods->classes[i].symbols);
    vector_free(&methods->replaced);
    buffer_free(&methods->symbols);
    buffer_free(&methods->table);
    vector_free(&methods->lines);
    free(methods);
}
