#include "runtime/node/v8_source.h"

#include "base/cursor.h"
#include "base/file.h"
#include "base/search.h"
#include "runtime/node/label.h"
#include "runtime/node/v8_strings.h"

#define SCRIPT_LINE_OFFSET 24
#define SCRIPT_COLUMN_OFFSET 32
#define DEBUG_INFO_SCRIPT 24
#define SOURCE_UNIT_LIMIT (256 * MIB)
#define SOURCE_CHUNK_UNITS (256 * KIB)
#define SCRIPT_BYTES_LIMIT (32 * MIB)
#define LINE_SEPARATOR 0x2028
#define PARAGRAPH_SEPARATOR 0x2029

#define SCOPE_TYPE_MASK 0xf
#define SCOPE_HAS_CLASS_VARIABLE 0x400
#define SCOPE_HAS_NAME 0x3000
#define SCOPE_HAS_INFERRED_NAME 0x4000
/* From this many on, the names of a scope's variables are in a table of their own. */
#define SCOPE_TABLE_LEAST 75
#define SCOPE_VARIABLE_LIMIT (1 << 24)

/* A table's first entry is relative to this offset, which stands for the function's entry. */
#define FUNCTION_ENTRY_OFFSET (-1)

struct line_start {
    uint32_t position;
};

struct v8_script {
    uint64_t id; /* with the length, tells it from a later script at its address */
    uint32_t length;
    int32_t line_offset;
    int32_t column_offset;
    char *name;
    VECTOR(struct line_start) starts;
    struct v8_script *replaced; /* which someone may still hold */
};

static void free_script(struct v8_script *script)
{
    while (script) {
        struct v8_script *next = script->replaced;
        free(script->name);
        vector_free(&script->starts);
        free(script);
        script = next;
    }
}

void v8_scripts_forget(struct v8_heap *heap)
{
    map_each (entry, &heap->scripts)
        free_script(entry->pointer);
    map_free(&heap->scripts);
    heap->script_bytes = 0;
}

void v8_scripts_trim(struct v8_heap *heap)
{
    if (heap->script_bytes > SCRIPT_BYTES_LIMIT)
        v8_scripts_forget(heap);
}

static void add_line_starts(struct v8_script *script, const v8_units *units, uint32_t first,
                            uint16_t *previous)
{
    for (uint32_t index = 0; index < units->count; index++) {
        uint16_t unit = units->items[index];
        if (unit == '\n' && *previous == '\r')
            vector_last(&script->starts).position++;
        else if (unit == '\n' || unit == '\r' || unit == LINE_SEPARATOR ||
                 unit == PARAGRAPH_SEPARATOR)
            vector_push(&script->starts, (struct line_start){first + index + 1});
        *previous = unit;
    }
}

/* V8 has its own table of lines only once something has asked for a line. */
static bool find_lines(struct v8_heap *heap, uint64_t source, struct v8_script *script)
{
    v8_units units = {0};
    uint16_t previous = 0;
    bool sound = script->length <= SOURCE_UNIT_LIMIT;
    vector_push(&script->starts, (struct line_start){0});
    for (uint32_t first = 0; sound && first < script->length; first += SOURCE_CHUNK_UNITS) {
        units.count = 0;
        sound = v8_string_units(heap, source, first,
                                MIN(script->length - first, SOURCE_CHUNK_UNITS), &units);
        add_line_starts(script, &units, first, &previous);
    }
    vector_free(&units);
    return sound;
}

/* A string that the collector moved meanwhile is no longer the one that the script points to. */
static bool read_script(struct v8_heap *heap, uint64_t object, uint64_t source,
                        struct v8_script *script)
{
    const struct v8_layout *layout = &heap->layout;
    uint64_t name = v8_word(heap, object, layout->script_name);
    int name_type = v8_type_of(heap, name);
    bool has_name = v8_kind_of(heap, name) == V8_STRING;
    struct buffer text = {0};
    bool is_named = name_type >= 0 && (!has_name || v8_string_text(heap, name, &text));
    script->name = buffer_text(&text);
    return is_named &&
           v8_small_integer(v8_word(heap, object, SCRIPT_LINE_OFFSET), &script->line_offset) &&
           v8_small_integer(v8_word(heap, object, SCRIPT_COLUMN_OFFSET), &script->column_offset) &&
           find_lines(heap, source, script) && v8_word(heap, object, layout->script_name) == name &&
           v8_word(heap, object, layout->script_source) == source &&
           v8_kind_of(heap, object) == V8_SCRIPT;
}

static uint64_t script_object(struct v8_heap *heap, uint64_t shared)
{
    uint64_t object = v8_word(heap, shared, heap->layout.release.shared_script);
    enum v8_kind kind = v8_kind_of(heap, object);
    if (kind == V8_DEBUG_INFO)
        return v8_field(heap, object, DEBUG_INFO_SCRIPT, V8_SCRIPT);
    return kind == V8_SCRIPT ? object : 0;
}

const struct v8_script *v8_script_of(struct v8_heap *heap, uint64_t shared)
{
    uint64_t object = script_object(heap, shared);
    uint64_t source = v8_field(heap, object, heap->layout.script_source, V8_STRING);
    if (!source)
        return NULL;
    struct v8_script found = {.id = v8_word(heap, object, V8_SCRIPT_ID),
                              .length = v8_string_length(heap, source)};
    struct v8_script *known = map_get_pointer(&heap->scripts, object);
    if (known && known->id == found.id && known->length == found.length)
        return known;
    struct v8_script *script = bytes_copy(&found, sizeof found);
    if (!read_script(heap, object, source, script)) {
        free_script(script);
        return NULL;
    }
    script->replaced = known;
    map_put_pointer(&heap->scripts, object, script);
    heap->script_bytes += sizeof *script + strlen(script->name) +
                          script->starts.capacity * sizeof *script->starts.items;
    return script;
}

/* From 1. */
static size_t line_within(const struct v8_script *script, uint32_t character)
{
    return search_count_up_to(script->starts.items, script->starts.count, position, character);
}

uint32_t v8_script_line(const struct v8_script *script, uint32_t position)
{
    if (!script || position > script->length)
        return 0;
    int64_t line = (int64_t)line_within(script, position) + script->line_offset;
    return line > 0 ? line : 0;
}

static int64_t column_of(const struct v8_script *script, uint32_t position)
{
    size_t line = line_within(script, position);
    return (int64_t)position - script->starts.items[line - 1].position + 1 +
           (line == 1 ? script->column_offset : 0);
}

/* Offsets into a ScopeInfo; 0 for a field that it lacks. */
struct scope_fields {
    int name;
    int inferred_name;
    int start;
};

static bool find_scope_fields(struct v8_heap *heap, uint64_t scope, struct scope_fields *fields)
{
    const struct v8_layout *layout = &heap->layout;
    uint32_t flags = v8_word(heap, scope, layout->release.scope_flags);
    int count_offset = (1 + layout->scope_variable_count) * V8_WORD;
    int32_t count = 0;
    if (!v8_small_integer(v8_word(heap, scope, count_offset), &count) || count < 0 ||
        count > SCOPE_VARIABLE_LIMIT)
        return false;
    int words = 1 + layout->scope_variables + (count < SCOPE_TABLE_LEAST ? count : 1) + count +
                ((int)(flags & SCOPE_TYPE_MASK) == layout->release.module_scope) +
                !!(flags & SCOPE_HAS_CLASS_VARIABLE);
    *fields = (struct scope_fields){.name = flags & SCOPE_HAS_NAME ? words * V8_WORD : 0};
    words += fields->name ? 2 : 0;
    fields->inferred_name = flags & SCOPE_HAS_INFERRED_NAME ? words++ * V8_WORD : 0;
    bool starts_early = layout->scope_variables > layout->scope_variable_count + 1;
    fields->start = starts_early ? count_offset + V8_WORD : words * V8_WORD;
    return true;
}

/* No name is a small integer, or the value `undefined`. */
static bool add_name(struct v8_heap *heap, uint64_t scope, int offset, struct buffer *text)
{
    uint64_t name = offset ? v8_word(heap, scope, offset) : 0;
    if (!(name & V8_OBJECT_TAG))
        return true;
    bool sound = v8_kind_of(heap, name) == V8_STRING ? v8_string_text(heap, name, text)
                                                     : v8_type_of(heap, name) >= 0;
    return sound && v8_word(heap, scope, offset) == name;
}

bool v8_function_read(struct v8_heap *heap, uint64_t shared, struct arena *arena,
                      struct source_function *function)
{
    int scope_offset = heap->layout.release.shared_name;
    uint64_t scope = v8_field(heap, shared, scope_offset, V8_SCOPE);
    const struct v8_script *script = scope ? v8_script_of(heap, shared) : NULL;
    CLEANUP(buffer_free) struct buffer name = {0};
    struct scope_fields fields;
    int32_t start = 0;
    if (!script || !find_scope_fields(heap, scope, &fields) ||
        !add_name(heap, scope, fields.name, &name) ||
        (!name.size && !add_name(heap, scope, fields.inferred_name, &name)) ||
        !v8_small_integer(v8_word(heap, scope, fields.start), &start) ||
        (uint32_t)start > script->length || v8_kind_of(heap, shared) != V8_SHARED ||
        v8_field(heap, shared, scope_offset, V8_SCOPE) != scope)
        return false;
    *function = node_function_named(arena, buffer_text(&name), script->name);
    function->line = v8_script_line(script, start);
    function->column = MAX(column_of(script, start), 0);
    return true;
}

bool v8_function_extent(struct v8_heap *heap, uint64_t shared, struct code_span *characters)
{
    uint64_t scope = v8_field(heap, shared, heap->layout.release.shared_name, V8_SCOPE);
    struct scope_fields fields;
    int32_t start = 0;
    int32_t end = 0;
    if (!scope || !find_scope_fields(heap, scope, &fields) ||
        !v8_small_integer(v8_word(heap, scope, fields.start), &start) ||
        !v8_small_integer(v8_word(heap, scope, fields.start + V8_WORD), &end))
        return false;
    *characters = (struct code_span){start, end};
    return true;
}

bool v8_positions_read(struct v8_heap *heap, uint64_t table, v8_positions *positions)
{
    CLEANUP(buffer_free) struct buffer bytes = {0};
    if (!v8_bytes_read(heap, table, &bytes))
        return false;
    struct cursor in = cursor_over(bytes.bytes, bytes.size);
    int64_t offset = FUNCTION_ENTRY_OFFSET;
    uint64_t position = 0;
    while (in.left && !in.failed) {
        offset += (uint32_t)cursor_varint(&in) >> heap->layout.release.position_flag_bits;
        uint64_t zigzag = cursor_varint(&in);
        position += zigzag >> 1 ^ -(zigzag & 1);
        if (offset > CODE_SIZE_LIMIT)
            return false;
        vector_push(positions, (struct v8_position){MAX(offset, 0), position});
    }
    return !in.failed;
}
