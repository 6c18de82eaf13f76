#include "bytecode_sizes.h"

#include <string.h>

/* The root register points this far into the isolate. */
#define ROOT_REGISTER_BIAS 128
#define ISOLATE_SIZE_LEAST 32768
/* The first four bytecodes are prefixes: the even ones double operands, the odd ones quadruple. */
#define PREFIX_COUNT 4

static const uint8_t LOAD_TABLE[] = {0x49, 0x8b, 0x8d};  /* mov rcx, [r13 + OPERAND] */
static const uint8_t TEST_PREFIX[] = {0x80, 0xfb, 0x03}; /* cmp bl, 3 */
static const uint8_t SKIP_ROW[] = {0x48, 0x81, 0xc1};    /* add rcx, OPERAND */

struct bytecode_sizes bytecode_sizes_find(struct heap_bytes trampoline, const char *isolate)
{
    struct bytecode_sizes sizes = {0};
    uint32_t slot = 0;
    uint32_t count = 0;
    const uint8_t *end = trampoline.at + trampoline.size - sizeof count;
    const uint8_t *test = memmem(trampoline.at, trampoline.size, TEST_PREFIX, sizeof TEST_PREFIX);
    if (!test || test >= end || (size_t)(test - trampoline.at) < sizeof LOAD_TABLE + sizeof slot ||
        memcmp(test - sizeof slot - sizeof LOAD_TABLE, LOAD_TABLE, sizeof LOAD_TABLE) != 0)
        return sizes;
    const uint8_t *skip = memmem(test, end - test, SKIP_ROW, sizeof SKIP_ROW);
    if (!skip)
        return sizes;
    memcpy(&slot, test - sizeof slot, sizeof slot);
    memcpy(&count, skip + sizeof SKIP_ROW, sizeof count);
    if (slot < ISOLATE_SIZE_LEAST && count <= UINT8_MAX + 1) {
        memcpy(&sizes.table, isolate + ROOT_REGISTER_BIAS + slot, sizeof sizes.table);
        sizes.count = count;
    }
    return sizes;
}

size_t bytecode_size_at(const struct bytecode_sizes *sizes, struct heap_bytes bytecode,
                        size_t offset)
{
    if (!sizes->table || offset >= bytecode.size)
        return 0;
    uint8_t first = bytecode.at[offset];
    if (first >= PREFIX_COUNT)
        return first < sizes->count ? sizes->table[first] : 0;
    if (offset + 1 >= bytecode.size || bytecode.at[offset + 1] >= sizes->count)
        return 0;
    size_t row = 1 + first % 2;
    return 1 + sizes->table[row * sizes->count + bytecode.at[offset + 1]];
}
