#include "heap.h"

#include <dlfcn.h>
#include <string.h>

#define WORD_SIZE 8
#define OBJECT_TAG 1
#define TAG_MASK 3
/* Without pointer compression, a small integer is the upper half of its word. */
#define SMALL_INTEGER_SHIFT_SIZE 31
#define SMALL_INTEGER_OFFSET 4
#define ARRAY_LENGTH 8
#define ARRAY_DATA 16
#define SCRIPT_LINE_OFFSET 24
#define ABSENT (-1)

static const struct heap_release releases[] = {
    {"10.2.", 32, 32, 0, 16, 24, 1}, /* Node 18 */
    {"11.3.", 32, 32, 8, 16, 24, 1}, /* Node 20 */
    {"12.4.", 24, 32, 8, 8, 16, 1},  /* Node 22 */
    {"13.6.", 24, 40, 8, 8, 16, 1},  /* Node 24 */
    {"14.6.", 24, 40, 8, 8, 16, 2},  /* Node 26 */
};

static const char *const type_names[HEAP_KIND_COUNT][HEAP_KIND_TYPES] = {
    [HEAP_BYTES] = {"v8dbg_type_ByteArray__BYTE_ARRAY_TYPE",
                    "v8dbg_type_TrustedByteArray__TRUSTED_BYTE_ARRAY_TYPE"},
    [HEAP_ARRAY] = {"v8dbg_type_FixedArray__FIXED_ARRAY_TYPE",
                    "v8dbg_type_TrustedFixedArray__TRUSTED_FIXED_ARRAY_TYPE",
                    "v8dbg_type_ProtectedFixedArray__PROTECTED_FIXED_ARRAY_TYPE"},
    [HEAP_BYTECODE] = {"v8dbg_type_BytecodeArray__BYTECODE_ARRAY_TYPE"},
    [HEAP_CODE] = {"v8dbg_type_Code__CODE_TYPE"},
    [HEAP_SCRIPT] = {"v8dbg_type_Script__SCRIPT_TYPE"},
};

static int constant(const char *name)
{
    const int *value = name ? dlsym(RTLD_DEFAULT, name) : NULL;
    return value ? *value : ABSENT;
}

bool heap_open(struct heap *heap, const char *version)
{
    *heap = (struct heap){
        .map_type = constant("v8dbg_class_Map__instance_type__uint16_t"),
        .bytecode_data = constant("v8dbg_class_BytecodeArray__data__uintptr_t"),
        .script_line_ends = constant("v8dbg_class_Script__line_ends__Object"),
        .inlining_positions_index = constant("v8dbg_DeoptimizationDataInliningPositionsIndex"),
    };
    heap->instructions = constant("v8dbg_class_InstructionStream__instruction_start__uintptr_t");
    if (heap->instructions == ABSENT)
        heap->instructions = constant("v8dbg_class_Code__instruction_start__uintptr_t");
    for (int kind = 0; kind < HEAP_KIND_COUNT; kind++)
        for (int type = 0; type < HEAP_KIND_TYPES; type++)
            heap->types[kind][type] = constant(type_names[kind][type]);
    for (size_t row = 0; row < sizeof releases / sizeof *releases; row++)
        if (strncmp(version, releases[row].version, strlen(releases[row].version)) == 0)
            heap->release = &releases[row];
    return heap->release && constant("v8dbg_SmiShiftSize") == SMALL_INTEGER_SHIFT_SIZE &&
           heap->map_type != ABSENT && heap->bytecode_data != ABSENT &&
           heap->script_line_ends != ABSENT && heap->instructions != ABSENT;
}

static const char *pointer_at(const char *object, size_t offset)
{
    const char *word = NULL;
    memcpy(&word, object - OBJECT_TAG + offset, sizeof word);
    return ((uintptr_t)word & TAG_MASK) == OBJECT_TAG ? word : NULL;
}

static int32_t integer_at(const char *object, size_t offset)
{
    int32_t value = 0;
    memcpy(&value, object - OBJECT_TAG + offset + SMALL_INTEGER_OFFSET, sizeof value);
    return value;
}

static const char *of_kind(const struct heap *heap, const char *object, enum heap_kind kind)
{
    const char *map = object ? pointer_at(object, 0) : NULL;
    if (!map)
        return NULL;
    uint16_t type = 0;
    memcpy(&type, map - OBJECT_TAG + heap->map_type, sizeof type);
    for (int each = 0; each < HEAP_KIND_TYPES; each++)
        if (heap->types[kind][each] == type)
            return object;
    return NULL;
}

static size_t length_of(const char *object)
{
    int32_t length = object ? integer_at(object, ARRAY_LENGTH) : 0;
    return length > 0 ? length : 0;
}

const char *heap_bytecode_around(const struct heap *heap, const char *instructions)
{
    return of_kind(heap, instructions - heap->bytecode_data + OBJECT_TAG, HEAP_BYTECODE);
}

const char *heap_code_around(const struct heap *heap, const char *instructions)
{
    const char *holder = instructions - heap->instructions + OBJECT_TAG;
    int code = heap->release->instructions_code;
    return of_kind(heap, code ? pointer_at(holder, code) : holder, HEAP_CODE);
}

const char *heap_field(const struct heap *heap, const char *object, int offset, enum heap_kind kind)
{
    return object ? of_kind(heap, pointer_at(object, offset), kind) : NULL;
}

const char *heap_element(const struct heap *heap, const char *array, size_t index,
                         enum heap_kind kind)
{
    if (index >= length_of(array))
        return NULL;
    return of_kind(heap, pointer_at(array, ARRAY_DATA + index * WORD_SIZE), kind);
}

struct heap_bytes heap_bytes(const char *bytes)
{
    if (!bytes)
        return (struct heap_bytes){0};
    return (struct heap_bytes){(const uint8_t *)bytes - OBJECT_TAG + ARRAY_DATA, length_of(bytes)};
}

struct heap_bytes heap_bytecode(const struct heap *heap, const char *bytecode)
{
    return (struct heap_bytes){(const uint8_t *)bytecode - OBJECT_TAG + heap->bytecode_data,
                               length_of(bytecode)};
}

uint32_t heap_script_line(const char *script, const char *line_ends, uint32_t position)
{
    size_t count = length_of(line_ends);
    size_t low = 0;
    size_t high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((uint32_t)integer_at(line_ends, ARRAY_DATA + middle * WORD_SIZE) < position)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == count)
        return 0;
    int64_t line = (int64_t)low + 1 + integer_at(script, SCRIPT_LINE_OFFSET);
    return line > 0 ? line : 0;
}
