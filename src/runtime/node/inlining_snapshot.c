#include "runtime/node/inlining_snapshot.h"

#include <string.h>

#define WORD_SIZE sizeof(uint64_t)
#define BLOCK_WORDS 64
#define BLOCK_SIZE (BLOCK_WORDS * WORD_SIZE)

struct block {
    uint64_t address;
    uint64_t used; /* a bit for each word */
    uint64_t words[BLOCK_WORDS];
};

/* NULL if it cannot be read. */
static struct block *fetch(struct inlining_snapshot *snapshot, uint64_t address)
{
    struct block *block = map_get_pointer(&snapshot->blocks, address);
    if (block)
        return block;
    block = arena_allocate(&snapshot->arena, sizeof *block);
    if (!memory_read(snapshot->source, address, block->words, sizeof block->words))
        return NULL;
    block->address = address;
    block->used = 0;
    map_put_pointer(&snapshot->blocks, address, block);
    return block;
}

static size_t read_snapshot(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    struct inlining_snapshot *snapshot = (struct inlining_snapshot *)memory;
    if (size > BLOCK_SIZE)
        return snapshot->source->read(snapshot->source, address, bytes, size);
    size_t done = 0;
    while (done < size) {
        size_t offset = (address + done) % BLOCK_SIZE;
        size_t part = MIN(size - done, BLOCK_SIZE - offset);
        struct block *block = fetch(snapshot, address + done - offset);
        if (!block)
            break;
        memcpy((uint8_t *)bytes + done, (const uint8_t *)block->words + offset, part);
        for (size_t word = offset / WORD_SIZE; word * WORD_SIZE < offset + part; word++)
            block->used |= UINT64_C(1) << word;
        done += part;
    }
    return done;
}

struct inlining_snapshot inlining_snapshot_of(struct memory *source)
{
    return (struct inlining_snapshot){.memory = {.read = read_snapshot}, .source = source};
}

static bool blocks_hold(struct memory *source, const struct block *const *blocks, size_t count)
{
    uint64_t words[MEMORY_PIECE_LIMIT][BLOCK_WORDS];
    struct memory_piece pieces[MEMORY_PIECE_LIMIT];
    for (size_t index = 0; index < count; index++)
        pieces[index] = (struct memory_piece){blocks[index]->address, words[index], BLOCK_SIZE};
    size_t arrived = count && source->gather ? source->gather(source, pieces, count) : 0;
    for (size_t index = 0; index < count; index++) {
        const struct block *block = blocks[index];
        if (index >= arrived && !memory_read(source, block->address, words[index], BLOCK_SIZE))
            return false;
        for (size_t word = 0; word < BLOCK_WORDS; word++)
            if (block->used >> word & 1 && block->words[word] != words[index][word])
                return false;
    }
    return true;
}

bool inlining_snapshot_holds(const struct inlining_snapshot *snapshot)
{
    const struct block *blocks[MEMORY_PIECE_LIMIT];
    size_t count = 0;
    map_each (entry, &snapshot->blocks) {
        blocks[count++] = entry->pointer;
        if (count < MEMORY_PIECE_LIMIT)
            continue;
        if (!blocks_hold(snapshot->source, blocks, count))
            return false;
        count = 0;
    }
    return blocks_hold(snapshot->source, blocks, count);
}

void inlining_snapshot_free(struct inlining_snapshot *snapshot)
{
    map_free(&snapshot->blocks);
    arena_free(&snapshot->arena);
}
