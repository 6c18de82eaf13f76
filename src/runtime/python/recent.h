/*
 * What was lately copied of code objects, so that a held thread need not wait for it again.
 *
 * CPython soon puts a new code object where one was freed, with new strings where its strings were.
 * So a copy is used again only for one with the same version, a number that 3.12 and later give out
 * once in an interpreter's life; and only briefly, since an interpreter may be started anew.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/interner.h"
#include "runtime/python/layout.h"

/* All zero is empty. */
struct recent {
    uint64_t since;
    struct interner identities;
    VECTOR(size_t) ends; /* in `blocks`, by the number of an identity */
    struct buffer blocks;
};

struct code_identity {
    size_t size; /* 0 if it has none */
    uint8_t bytes[2 * sizeof(uint64_t) + LAYOUT_OBJECT_LIMIT];
};

struct code_identity code_identity_of(const struct layout *layout, uint64_t address,
                                      const uint8_t *head);

/* Before each capture. */
void recent_expire(struct recent *recent, uint64_t now);

/* Empty if there is none. Valid until the next change. */
struct cursor recent_find(const struct recent *recent, const struct code_identity *identity);

void recent_add(struct recent *recent, const struct code_identity *identity,
                const struct buffer *block);

/* Leaves it empty and usable. */
void recent_free(struct recent *recent);
