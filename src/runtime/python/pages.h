/* Small reads of another process, by whole pages: frames lie together, and each call costs time. */
#pragma once

#include <string.h>

#include "target/capture.h"

#define PAGES_SIZE 4096
#define PAGES_KEPT 8

struct pages {
    const struct still_thread *thread;
    size_t read_count;
    uint64_t addresses[PAGES_KEPT];
    uint8_t bytes[PAGES_KEPT][PAGES_SIZE];
};

/* Forgets all that was read. */
void pages_begin(struct pages *pages, const struct still_thread *thread);

bool pages_read(struct pages *pages, uint64_t address, void *bytes, size_t size);

/* 0 if it cannot be read. */
uint64_t pages_word(struct pages *pages, uint64_t address);

static inline uint64_t word_at(const uint8_t *bytes, size_t offset)
{
    uint64_t word;
    memcpy(&word, bytes + offset, sizeof word);
    return word;
}
