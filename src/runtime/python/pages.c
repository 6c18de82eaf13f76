#include "runtime/python/pages.h"

#include "base/alloc.h"

void pages_begin(struct pages *pages, const struct still_thread *thread)
{
    pages->thread = thread;
    pages->read_count = 0;
}

static const uint8_t *find_page(struct pages *pages, uint64_t address)
{
    if (!address)
        return NULL;
    for (size_t i = 0; i < MIN(pages->read_count, PAGES_KEPT); i++) {
        if (pages->addresses[i] == address)
            return pages->bytes[i];
    }
    size_t oldest = pages->read_count++ % PAGES_KEPT;
    bool is_read = memory_read(pages->thread->memory, address, pages->bytes[oldest], PAGES_SIZE);
    pages->addresses[oldest] = is_read ? address : 0;
    return is_read ? pages->bytes[oldest] : NULL;
}

bool pages_read(struct pages *pages, uint64_t address, void *bytes, size_t size)
{
    const struct still_thread *thread = pages->thread;
    uint64_t in_stack = address - thread->registers->value[X86_SP];
    if (in_stack < thread->stack_size && size <= thread->stack_size - in_stack) {
        memcpy(bytes, thread->stack + in_stack, size);
        return true;
    }
    for (size_t done = 0; done < size;) {
        size_t offset = (address + done) % PAGES_SIZE;
        const uint8_t *page = find_page(pages, address + done - offset);
        if (!page)
            return false;
        size_t part = MIN(size - done, PAGES_SIZE - offset);
        memcpy((uint8_t *)bytes + done, page + offset, part);
        done += part;
    }
    return true;
}

uint64_t pages_word(struct pages *pages, uint64_t address)
{
    uint64_t word;
    return pages_read(pages, address, &word, sizeof word) ? word : 0;
}
