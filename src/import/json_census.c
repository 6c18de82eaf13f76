#include "import/json_census.h"

#include "base/source_ahead.h"
#include "import/json_masks_x86.h"

#define EVEN_BITS UINT64_C(0x5555555555555555)

/* The last block's masks, whose highest bits bear on the next. */
struct carry {
    uint64_t escapes;
    uint64_t texts;
    uint64_t words;
};

/* The bytes that follow those of a mask. */
static uint64_t after(uint64_t mask, uint64_t last_mask)
{
    return mask << 1 | last_mask >> (BLOCK_BYTES - 1);
}

/* Every other backslash of a run escapes. Adding a run's first bit to the mask clears that run. */
static uint64_t find_escapes(uint64_t backslashes)
{
    uint64_t even_firsts = backslashes & ~after(backslashes, 0) & EVEN_BITS;
    uint64_t odd_runs = backslashes & (backslashes + even_firsts);
    return backslashes & (odd_runs ^ EVEN_BITS);
}

/* Gives the first bytes of values, and takes what is within texts out of the brackets' masks. */
static uint64_t find_values(struct masks *masks, struct carry *carry)
{
    uint64_t escapes = find_escapes(masks->backslashes & ~after(0, carry->escapes));
    uint64_t quotes = masks->quotes & ~after(escapes, carry->escapes);
    uint64_t texts = quotes ^ after(0, carry->texts);
    for (unsigned shift = 1; shift < BLOCK_BYTES; shift *= 2)
        texts ^= texts << shift;
    masks->opens &= ~texts;
    masks->closes &= ~texts;
    uint64_t words = ~(texts | quotes | masks->opens | masks->closes | masks->gaps);
    uint64_t firsts = masks->opens | (quotes & texts) | (words & ~after(words, carry->words));
    *carry = (struct carry){escapes, texts, words};
    return firsts;
}

struct counter {
    struct json_census census;
    struct carry carry;
    uint64_t value_limit;
    int64_t depth_limit;
};

/* False once a limit is passed. */
static bool count_block(struct counter *counter, const uint8_t *block)
{
    struct json_census *census = &counter->census;
    struct masks masks = classify(block);
    uint64_t firsts = find_values(&masks, &counter->carry);
    uint64_t values = census->values + __builtin_popcountll(firsts);
    int64_t deepest = census->depth + __builtin_popcountll(masks.opens);
    if (values <= counter->value_limit && deepest <= counter->depth_limit) {
        *census = (struct json_census){values, deepest - __builtin_popcountll(masks.closes),
                                       census->offset + BLOCK_BYTES};
        return true;
    }
    for (uint64_t left = firsts | masks.closes; left; left &= left - 1) {
        int at = __builtin_ctzll(left);
        census->values += firsts >> at & 1;
        census->depth += (int)(masks.opens >> at & 1) - (int)(masks.closes >> at & 1);
        if (census->values > counter->value_limit || census->depth > counter->depth_limit) {
            census->offset += at + 1;
            return false;
        }
    }
    census->offset += BLOCK_BYTES;
    return true;
}

struct json_census json_census_take(struct source *source, uint64_t value_limit,
                                    int64_t depth_limit)
{
    CLEANUP(source_close_at) struct source *ahead = source_ahead(source);
    struct counter counter = {{.offset = source->offset}, {0}, value_limit, depth_limit};
    struct cursor part;
    while ((part = source_peek(ahead, BLOCK_BYTES)).left >= BLOCK_BYTES) {
        source_skip(ahead, part.left - part.left % BLOCK_BYTES);
        while (part.left >= BLOCK_BYTES) {
            if (!count_block(&counter, cursor_bytes(&part, BLOCK_BYTES)))
                return counter.census;
        }
    }
    uint8_t last[BLOCK_BYTES] = {0};
    memcpy(last, part.at, part.left);
    count_block(&counter, last);
    return counter.census;
}
