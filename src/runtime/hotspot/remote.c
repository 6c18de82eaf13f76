#include "runtime/hotspot/remote.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

/* Up to this size a read costs only its system call, so small ones take their neighbours along. */
#define PAGE_BYTES 2048
#define PAGE_COUNT 256

struct remote_page {
    uint64_t start;
    uint64_t round;
    uint8_t bytes[PAGE_BYTES];
};

void remote_init(struct remote *remote, struct memory *memory)
{
    *remote = (struct remote){.memory = memory, .round = 1};
}

void remote_begin_round(struct remote *remote)
{
    remote->round++;
}

static const struct remote_page *find_page(struct remote *remote, uint64_t start)
{
    if (!remote->pages)
        remote->pages = allocate_zeroed(PAGE_COUNT, sizeof *remote->pages);
    struct remote_page *page = &remote->pages[start / PAGE_BYTES % PAGE_COUNT];
    if (page->round != remote->round || page->start != start) {
        page->start = start;
        page->round =
            memory_read(remote->memory, start, page->bytes, PAGE_BYTES) ? remote->round : 0;
    }
    return page->round ? page : NULL;
}

bool remote_read(struct remote *remote, uint64_t address, void *bytes, size_t size)
{
    if (size > PAGE_BYTES)
        return memory_read(remote->memory, address, bytes, size);
    for (size_t done = 0; done < size;) {
        size_t offset = (address + done) % PAGE_BYTES;
        size_t piece = MIN(size - done, PAGE_BYTES - offset);
        const struct remote_page *page = find_page(remote, address + done - offset);
        if (!page)
            return false;
        memcpy((char *)bytes + done, page->bytes + offset, piece);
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
    free(remote->pages);
}
