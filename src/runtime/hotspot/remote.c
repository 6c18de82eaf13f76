#include "runtime/hotspot/remote.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

#define PAGE_BYTES REMOTE_PAGE_BYTES
#define PAGE_COUNT 256

struct remote_page {
    uint64_t start;
    uint64_t round; /* in which it was given its buffer */
    uint16_t buffer;
    uint16_t from; /* the offsets that have been read */
    uint16_t to;
};

/* Each round takes buffers from the first on, so that they are still in the processor's cache. */
struct remote_cache {
    struct remote_page pages[PAGE_COUNT];
    uint16_t buffers_used;
    uint8_t buffers[PAGE_COUNT][PAGE_BYTES];
};

void remote_init(struct remote *remote, struct memory *memory)
{
    *remote = (struct remote){.memory = memory, .round = 1};
}

void remote_begin_round(struct remote *remote)
{
    remote->round++;
    if (remote->cache)
        remote->cache->buffers_used = 0;
}

/* It is empty unless it held this address already. */
static struct remote_page *claim_page(struct remote *remote, uint64_t address)
{
    if (!remote->cache)
        remote->cache = allocate_zeroed(1, sizeof *remote->cache);
    struct remote_page *page = &remote->cache->pages[address / PAGE_BYTES % PAGE_COUNT];
    uint64_t start = address - address % PAGE_BYTES;
    if (page->round != remote->round)
        *page = (struct remote_page){start, remote->round, remote->cache->buffers_used++, 0, 0};
    else if (page->start != start)
        *page = (struct remote_page){start, remote->round, page->buffer, 0, 0};
    return page;
}

/* For bytes within one page. NULL if they cannot be read. */
static const uint8_t *find_bytes(struct remote *remote, uint64_t address, size_t size)
{
    struct remote_page *page = claim_page(remote, address);
    uint8_t *buffer = remote->cache->buffers[page->buffer];
    size_t offset = address - page->start;
    if (offset < page->from || offset + size > page->to) {
        page->from = 0;
        page->to = memory_read(remote->memory, page->start, buffer, PAGE_BYTES) ? PAGE_BYTES : 0;
    }
    return page->to ? buffer + offset : NULL;
}

struct gathering {
    struct memory_piece pieces[MEMORY_PIECE_LIMIT];
    struct remote_page *pages[MEMORY_PIECE_LIMIT];
    size_t count;
};

/* Of two pages that share a place in the cache, the first is taken. */
static void gather_piece(struct remote *remote, struct gathering *gathering, uint64_t address,
                         size_t size)
{
    size_t index = 0;
    for (; index < gathering->count; index++) {
        uint64_t distance = address / PAGE_BYTES - gathering->pages[index]->start / PAGE_BYTES;
        if (distance == 0)
            break;
        if (distance % PAGE_COUNT == 0)
            return;
    }
    if (index == MEMORY_PIECE_LIMIT)
        return;
    struct remote_page *page = claim_page(remote, address);
    if (page->to)
        return;
    size_t from = address % PAGE_BYTES;
    size_t to = from + size;
    struct memory_piece *piece = &gathering->pieces[index];
    if (index < gathering->count) {
        to = MAX(to, piece->address % PAGE_BYTES + piece->size);
        from = MIN(from, piece->address % PAGE_BYTES);
    } else {
        gathering->pages[gathering->count++] = page;
    }
    *piece = (struct memory_piece){page->start + from, remote->cache->buffers[page->buffer] + from,
                                   to - from};
}

void remote_expect(struct remote *remote, const struct remote_span *spans, size_t count)
{
    if (!remote->memory->gather)
        return;
    struct gathering gathering;
    gathering.count = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t address = spans[i].address;
        size_t size = address ? MIN(spans[i].size, PAGE_BYTES) : 0;
        size_t first = MIN(size, PAGE_BYTES - address % PAGE_BYTES);
        if (first)
            gather_piece(remote, &gathering, address, first);
        if (first < size)
            gather_piece(remote, &gathering, address + first, size - first);
    }
    if (!gathering.count)
        return;
    size_t whole = remote->memory->gather(remote->memory, gathering.pieces, gathering.count);
    for (size_t i = 0; i < whole; i++) {
        struct remote_page *page = gathering.pages[i];
        page->from = gathering.pieces[i].address % PAGE_BYTES;
        page->to = page->from + gathering.pieces[i].size;
    }
}

bool remote_read(struct remote *remote, uint64_t address, void *bytes, size_t size)
{
    if (size > PAGE_BYTES)
        return memory_read(remote->memory, address, bytes, size);
    for (size_t done = 0; done < size;) {
        size_t piece = MIN(size - done, PAGE_BYTES - (address + done) % PAGE_BYTES);
        const uint8_t *found = find_bytes(remote, address + done, piece);
        if (!found)
            return false;
        memcpy((char *)bytes + done, found, piece);
        done += piece;
    }
    return true;
}

uint64_t remote_number(struct remote *remote, uint64_t address, size_t size)
{
    uint64_t number = 0;
    return address && remote_read(remote, address, &number, MIN(size, sizeof number)) ? number : 0;
}

bool remote_text(struct remote *remote, uint64_t address, char *text, size_t capacity)
{
    for (size_t done = 0; address && done < capacity;) {
        size_t piece = MIN(capacity - done, PAGE_BYTES - (address + done) % PAGE_BYTES);
        if (!remote_read(remote, address + done, text + done, piece))
            break;
        if (memchr(text + done, 0, piece))
            return true;
        done += piece;
    }
    text[0] = '\0';
    return false;
}

void remote_free(struct remote *remote)
{
    free(remote->cache);
}
