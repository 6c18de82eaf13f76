#include "runtime/hotspot/census.h"

#include <string.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/file.h"

#define SEGMENT_MAP_LIMIT (64 * MIB)

#define BLOCKS_PER_POLL 512
#define HEADERS_AT_ONCE 24

/*
 * The rest between passes grows with what a pass costs besides its new blobs, which keeps that to
 * about half a percent of a processor.
 */
#define REST_PER_VISIT (600 * MICROSECOND)
#define REST_PER_BLOCK (2 * MICROSECOND)
#define LONGEST_REST SECOND

/* A block can be freed and filled again with no sign in the map, so each is looked at now and then.
 */
#define RECHECK_ONE_IN 64

struct block {
    uint32_t segment;
    uint32_t length : 31;
    uint32_t settled : 1; /* it held a finished blob when last visited */
};

struct block_list {
    VECTOR(struct block) blocks;
};

struct census {
    struct block_list lists[CODE_HEAP_LIMIT];
    struct block_list spare;
    struct buffer map;
    size_t heap; /* how far the present pass has come */
    size_t index;
    bool in_pass;
    uint64_t passes;
    uint64_t pass_time; /* when the present pass read the maps */
    uint64_t rest;
};

struct census *census_new(void)
{
    return allocate_zeroed(1, sizeof(struct census));
}

static uint64_t block_address(const struct code_heap *heap, uint64_t segment)
{
    return heap->start + (segment << heap->segment_shift);
}

static void list_blocks(const struct buffer *map, struct block_list *list)
{
    const uint8_t *end = memchr(map->bytes, FREE_SEGMENT, map->size);
    end = end ? end : map->bytes + map->size;
    list->blocks.count = 0;
    for (const uint8_t *at = map->bytes, *next; at < end; at = next) {
        next = memchr(at + 1, 0, end - at - 1);
        next = next ? next : end;
        vector_push(&list->blocks, (struct block){at - map->bytes, next - at, false});
    }
}

/* Reads the map, and keeps what is known of the blocks that have not changed. */
static void read_heap(struct census *census, struct jvm *jvm, size_t number)
{
    const struct code_heap *heap = &jvm->code_cache->heaps[number];
    uint64_t high =
        jvm_read(jvm, heap->address + jvm->layout.heap_memory.offset, jvm->layout.space_high);
    size_t size = (high - heap->start) >> heap->segment_shift;
    census->map.size = 0;
    if (high <= heap->start || size > SEGMENT_MAP_LIMIT ||
        !memory_read(jvm->remote.memory, heap->segment_map, buffer_room(&census->map, size), size))
        return;
    census->map.size = size;
    struct block_list before = census->lists[number];
    struct block_list *now = &census->lists[number];
    *now = census->spare;
    census->spare = before;
    list_blocks(&census->map, now);

    size_t at = 0;
    vector_each (old, &before.blocks) {
        while (at < now->blocks.count && now->blocks.items[at].segment < old->segment)
            at++;
        struct block *same = at < now->blocks.count ? &now->blocks.items[at] : NULL;
        uint64_t blob = block_address(heap, old->segment) + jvm->layout.block_bytes;
        const struct blob *known;
        if (same && same->segment == old->segment)
            same->settled = old->settled && same->length == old->length;
        else if ((known = code_cache_known(jvm->code_cache, blob)) && known->header.start == blob)
            code_cache_forget(jvm, blob, blob + 1);
    }
}

static void begin_pass(struct census *census, struct jvm *jvm, uint64_t now)
{
    census->rest = 0;
    for (size_t number = 0; number < jvm->code_cache->heap_count; number++) {
        read_heap(census, jvm, number);
        census->rest += census->lists[number].blocks.count * REST_PER_BLOCK;
    }
    census->pass_time = now;
    census->passes++;
    census->heap = census->index = 0;
    census->in_pass = true;
}

static void visit(struct census *census, struct jvm *jvm, struct block *block)
{
    uint64_t address = block_address(&jvm->code_cache->heaps[census->heap], block->segment);
    bool was_settled = block->settled;
    block->settled = code_cache_visit(jvm, address) == BLOB_READY;
    if (was_settled || !block->settled)
        census->rest += REST_PER_VISIT;
}

static bool is_due(const struct census *census, const struct block_list *list, size_t index)
{
    return !list->blocks.items[index].settled || (index + census->passes) % RECHECK_ONE_IN == 0;
}

/* Returns the index after the last one whose header was asked for. */
static size_t expect_headers(const struct census *census, struct jvm *jvm)
{
    const struct block_list *list = &census->lists[census->heap];
    const struct code_heap *heap = &jvm->code_cache->heaps[census->heap];
    struct remote_span spans[HEADERS_AT_ONCE];
    size_t count = 0;
    size_t index = census->index;
    for (; index < list->blocks.count && count < HEADERS_AT_ONCE; index++) {
        if (is_due(census, list, index))
            spans[count++] =
                blob_header_span(jvm, block_address(heap, list->blocks.items[index].segment));
    }
    remote_expect(&jvm->remote, spans, count);
    return index;
}

bool census_poll(struct census *census, struct jvm *jvm, uint64_t now)
{
    if (!census->in_pass) {
        if (now - census->pass_time < MIN(census->rest, LONGEST_REST))
            return false;
        begin_pass(census, jvm, now);
    }
    for (size_t visits = 0; census->heap < jvm->code_cache->heap_count; census->heap++) {
        struct block_list *list = &census->lists[census->heap];
        for (size_t expected_to = 0; census->index < list->blocks.count; census->index++) {
            if (!is_due(census, list, census->index))
                continue;
            if (visits++ == BLOCKS_PER_POLL)
                return true;
            if (census->index >= expected_to)
                expected_to = expect_headers(census, jvm);
            visit(census, jvm, &list->blocks.items[census->index]);
        }
        census->index = 0;
    }
    census->in_pass = false;
    return false;
}

void census_free(struct census *census)
{
    for (size_t i = 0; i < CODE_HEAP_LIMIT; i++)
        vector_free(&census->lists[i].blocks);
    vector_free(&census->spare.blocks);
    buffer_free(&census->map);
    free(census);
}
