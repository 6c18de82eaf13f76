/* The recording as the sampling thread writes it: ids for locations and stacks, and batches. */
#pragma once

#include "record/scribe.h"

/* A thread's last stack. The next one mostly starts with the same frames. All zero is empty. */
struct stack_path {
    VECTOR(struct stack_node {
        uint32_t location;
        uint32_t stack;
    }) nodes;
    uint32_t segment;
};

struct journal {
    struct catalog catalog;
    struct scribe *scribe; /* NULL if nothing is written */
    bool with_code;
    uint32_t segment; /* ids of code, locations and stacks hold only while this stays the same */
    uint32_t location_count;
    struct map stacks;                   /* by parent and location */
    VECTOR(struct map) native_locations; /* by image number, with the kernel at 0; then address */
    struct map problems;                 /* constant ones, by address */
    struct parcel parcel;
    bool has_new_image; /* among the parcel's requests */
};

void journal_init(struct journal *journal);

static inline void journal_add(struct journal *journal, const struct record *record)
{
    catalog_add(&journal->catalog, record);
}

/* Says something about the whole run, once. */
void journal_note(struct journal *journal, const char *cause, const char *fix);

/* For a constant problem. 0 for NULL. */
uint32_t journal_problem(struct journal *journal, const struct problem *problem);

/* An id whose LOCATION record the caller writes. */
uint32_t journal_new_location(struct journal *journal);

/* `image` is NULL for the kernel. The code of an innermost frame is kept. */
uint32_t journal_native_location(struct journal *journal, const struct image *image,
                                 uint64_t address, bool innermost);

/* From the root inwards: the first `kept` locations of the last stack, and then the given ones. */
uint32_t journal_stack(struct journal *journal, struct stack_path *last, size_t kept,
                       struct id_list locations);

/* Lets the scribe start on the names that were asked for. */
void journal_send_requests(struct journal *journal);

/* Has all written that was added, and starts a new segment if the tables have grown too large. */
void journal_flush(struct journal *journal, uint64_t now);

/* Whether a flush should not wait for its usual time. */
bool journal_is_full(const struct journal *journal);

void journal_free(struct journal *journal);
