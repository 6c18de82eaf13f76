#include "runtime/node/v8_objects.h"

#include <string.h>

#include "base/file.h"
#include "runtime/node/v8_source.h"

#define TAG_MASK 3
#define WEAK_BIT 2
#define BYTES_LIMIT (16 * MIB)

#define WRAPPER_SHARED 8
#define CODE_START 40
#define CODE_KIND_MASK 15
#define CODE_BYTES_LIMIT (4 * MIB)
#define CODE_ALIGNMENT 32
#define PAGE_BYTES 4096

static bool is_object(uint64_t word)
{
    return word % V8_WORD == V8_OBJECT_TAG && word > PAGE_BYTES;
}

uint64_t v8_word(struct v8_heap *heap, uint64_t object, int offset)
{
    uint64_t word = 0;
    bool arrived = is_object(object) &&
                   memory_read(heap->memory, object - V8_OBJECT_TAG + offset, &word, sizeof word);
    return arrived ? word : 0;
}

static enum v8_kind kind_of_type(const struct v8_heap *heap, int type)
{
    return type >= 0 && type < V8_TYPE_LIMIT ? heap->layout.kinds[type] : V8_OTHER;
}

/* The maps of V8's own kinds are read-only, and their map is the one that is its own map. */
static int type_of_map(struct v8_heap *heap, uint64_t map)
{
    if (!is_object(map))
        return -1;
    uint64_t known = map_get(&heap->types, map);
    if (known)
        return (int)known - 1;
    uint64_t map_of_maps = v8_word(heap, map, 0);
    if (!is_object(map_of_maps) || v8_word(heap, map_of_maps, 0) != map_of_maps)
        return -1;
    int type = (uint16_t)v8_word(heap, map, heap->layout.map_type);
    if (kind_of_type(heap, type) != V8_OTHER && v8_word(heap, map, 0) == map_of_maps)
        map_put(&heap->types, map, type + 1);
    return type;
}

int v8_type_of(struct v8_heap *heap, uint64_t object)
{
    return type_of_map(heap, v8_word(heap, object, 0));
}

enum v8_kind v8_kind_of(struct v8_heap *heap, uint64_t object)
{
    return kind_of_type(heap, v8_type_of(heap, object));
}

static uint64_t of_kind(struct v8_heap *heap, uint64_t word, enum v8_kind kind)
{
    uint64_t object = (word & TAG_MASK) == TAG_MASK ? word - WEAK_BIT : word;
    return v8_kind_of(heap, object) == kind ? object : 0;
}

uint64_t v8_field(struct v8_heap *heap, uint64_t object, int offset, enum v8_kind kind)
{
    return of_kind(heap, v8_word(heap, object, offset), kind);
}

uint32_t v8_length(struct v8_heap *heap, uint64_t array)
{
    int32_t length = 0;
    return v8_small_integer(v8_word(heap, array, V8_ARRAY_LENGTH), &length) && length > 0 ? length
                                                                                          : 0;
}

uint64_t v8_element_word(struct v8_heap *heap, uint64_t array, uint32_t index)
{
    if (index >= MIN(v8_length(heap, array), BYTES_LIMIT))
        return 0;
    return v8_word(heap, array, (int)(V8_ARRAY_DATA + index * V8_WORD));
}

uint64_t v8_element(struct v8_heap *heap, uint64_t array, uint32_t index, enum v8_kind kind)
{
    return of_kind(heap, v8_element_word(heap, array, index), kind);
}

bool v8_bytes_read(struct v8_heap *heap, uint64_t array, struct buffer *bytes)
{
    bytes->size = 0;
    enum v8_kind kind = v8_kind_of(heap, array);
    uint32_t length = v8_length(heap, array);
    if ((kind != V8_BYTES && kind != V8_BYTECODE) || length > BYTES_LIMIT)
        return false;
    uint64_t data =
        array - V8_OBJECT_TAG + (kind == V8_BYTES ? V8_ARRAY_DATA : heap->layout.bytecode_data);
    if (length && !memory_read(heap->memory, data, buffer_room(bytes, length), length))
        return false;
    if (v8_kind_of(heap, array) != kind || v8_length(heap, array) != length)
        return false;
    bytes->size = length;
    return true;
}

static void read_origin(struct v8_heap *heap, struct v8_code *code)
{
    const struct v8_layout *layout = &heap->layout;
    uint64_t data = v8_word(heap, code->object, layout->release.code_data);
    code->positions = v8_field(heap, code->object, layout->release.code_positions, V8_BYTES);
    if (code->compiler == V8_SPARKPLUG) {
        code->bytecode = of_kind(heap, data, V8_BYTECODE);
        return;
    }
    code->deopt_data = of_kind(heap, data, V8_ARRAY);
    uint64_t shared = v8_element_word(heap, code->deopt_data, layout->deopt_shared);
    if (v8_kind_of(heap, shared) == V8_SHARED_WRAPPER)
        shared = v8_word(heap, shared, WRAPPER_SHARED);
    code->shared = of_kind(heap, shared, V8_SHARED);
}

bool v8_code_at(struct v8_heap *heap, uint64_t start, struct v8_code *code)
{
    const struct v8_layout *layout = &heap->layout;
    uint64_t holder =
        of_kind(heap, start - layout->instructions_start + V8_OBJECT_TAG, V8_INSTRUCTIONS);
    uint64_t object = v8_field(heap, holder, V8_INSTRUCTIONS_CODE, V8_CODE);
    if (!object || v8_word(heap, object, CODE_START) != start)
        return false;
    *code = (struct v8_code){
        .object = object,
        .start = start,
        .size = (uint32_t)v8_word(heap, object, layout->release.code_size),
        .kind = v8_word(heap, object, layout->release.code_flags) & CODE_KIND_MASK,
    };
    uint32_t after_baseline = code->kind - layout->baseline_kind;
    if (after_baseline <= V8_TURBOFAN - V8_SPARKPLUG) {
        code->compiler = V8_SPARKPLUG + after_baseline;
        read_origin(heap, code);
    }
    return code->size && code->size <= CODE_BYTES_LIMIT;
}

/* Machine code holds pointers too, so most words that look like a map are none. */
static bool may_be_header(struct v8_heap *heap, const uint8_t *bytes)
{
    uint64_t words[2];
    memcpy(words, bytes, sizeof words);
    return is_object(words[0]) && is_object(words[1]) && words[0] >> 47 == 0 &&
           kind_of_type(heap, type_of_map(heap, words[0])) == V8_INSTRUCTIONS;
}

enum v8_search v8_code_around(struct v8_heap *heap, uint64_t address, struct v8_code *code)
{
    uint8_t page[PAGE_BYTES];
    uint64_t page_start = 0;
    uint64_t start = address - address % CODE_ALIGNMENT;
    for (; start > PAGE_BYTES && address - start < CODE_BYTES_LIMIT; start -= CODE_ALIGNMENT) {
        uint64_t header = start - heap->layout.instructions_start;
        uint64_t offset = header % PAGE_BYTES;
        if (header - offset != page_start &&
            !memory_read(heap->memory, header - offset, page, sizeof page))
            return page_start ? V8_SEARCH_NO_HEAP : V8_SEARCH_MISSED;
        page_start = header - offset;
        if (offset + 2 * (size_t)V8_WORD <= sizeof page && may_be_header(heap, page + offset))
            return v8_code_at(heap, start, code) && address - start < code->size ? V8_SEARCH_FOUND
                                                                                 : V8_SEARCH_MISSED;
    }
    return V8_SEARCH_NO_HEAP;
}

uint64_t v8_shared_bytecode(struct v8_heap *heap, uint64_t shared)
{
    uint64_t data = v8_word(heap, shared, V8_SHARED_DATA);
    enum v8_kind kind = v8_kind_of(heap, data);
    if (kind == V8_CODE)
        return v8_field(heap, data, heap->layout.release.code_data, V8_BYTECODE);
    return kind == V8_BYTECODE ? data : 0;
}

void v8_heap_free(struct v8_heap *heap)
{
    v8_scripts_forget(heap);
    map_free(&heap->types);
}
