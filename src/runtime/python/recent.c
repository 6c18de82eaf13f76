#include "runtime/python/recent.h"

#include "base/clock.h"
#include "base/file.h"
#include "runtime/python/pages.h"

#define LIFETIME SECOND
#define BLOCKS_LIMIT (4 * MIB)

/* Between its first line and its line table lie its version and its names, and none changes. */
struct code_identity code_identity_of(const struct layout *layout, uint64_t address,
                                      const uint8_t *head)
{
    struct code_identity identity = {0};
    if (!layout->code_version || !(uint32_t)word_at(head, layout->code_version))
        return identity;
    uint64_t place[] = {address, word_at(head, layout->object_size)};
    size_t size = layout->code_lines + sizeof(uint64_t) - layout->code_first_line;
    memcpy(identity.bytes, place, sizeof place);
    memcpy(identity.bytes + sizeof place, head + layout->code_first_line, size);
    identity.size = sizeof place + size;
    return identity;
}

void recent_expire(struct recent *recent, uint64_t now)
{
    if (now - recent->since < LIFETIME && recent->blocks.size < BLOCKS_LIMIT)
        return;
    recent_free(recent);
    recent->since = now;
}

struct cursor recent_find(const struct recent *recent, const struct code_identity *identity)
{
    uint32_t number =
        identity->size ? interner_find(&recent->identities, identity->bytes, identity->size) : 0;
    if (!number)
        return cursor_over(NULL, 0);
    size_t start = number > 1 ? recent->ends.items[number - 2] : 0;
    return cursor_over(recent->blocks.bytes + start, recent->ends.items[number - 1] - start);
}

void recent_add(struct recent *recent, const struct code_identity *identity,
                const struct buffer *block)
{
    bool is_new = false;
    if (identity->size)
        interner_add(&recent->identities, identity->bytes, identity->size, &is_new);
    if (!is_new)
        return;
    buffer_add(&recent->blocks, block->bytes, block->size);
    vector_push(&recent->ends, recent->blocks.size);
}

void recent_free(struct recent *recent)
{
    interner_free(&recent->identities);
    vector_free(&recent->ends);
    buffer_free(&recent->blocks);
}
