/* The recording as the sampling thread writes it: ids for locations and stacks, and batches. */
#pragma once

#include "record/roster.h"
#include "record/scribe.h"
#include "record/stack_table.h"
#include "store/pauses.h"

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
    struct roster roster;
    bool with_code;
    enum source_keeping sources;
    struct pauses pauses;    /* in which samples and their losses are left out */
    uint64_t period;         /* of a sample that gives none */
    uint64_t ring_size;      /* 0 if there is no ring */
    uint64_t restated_bytes; /* with which the segment began */
    uint64_t segment_bytes;  /* flushed so far, before compression */
    uint32_t segment; /* ids of code, locations and stacks hold only while this stays the same */
    uint32_t location_count;
    struct stack_table stacks;
    VECTOR(struct map) native_locations; /* by image number, with the kernel at 0; then address */
    struct interner part_keys;           /* of the parts of frames that have labels */
    VECTOR(uint32_t) part_locations;     /* in their order */
    struct map problems;                 /* constant ones, by address */
    struct interner source_paths;        /* that the scribe has been asked for */
    struct parcel parcel;
    bool has_new_image; /* among the parcel's requests */
};

void journal_init(struct journal *journal);

void journal_add(struct journal *journal, const struct record *record);

/* Says something about the whole run, once. */
void journal_note(struct journal *journal, const char *cause, const char *fix);

/* For a constant problem. 0 for NULL. */
uint32_t journal_problem(struct journal *journal, const struct problem *problem);

/* An id whose LOCATION record the caller writes. */
uint32_t journal_new_location(struct journal *journal);

/* `image` is NULL for the kernel. The code of an innermost frame is kept. */
uint32_t journal_native_location(struct journal *journal, const struct image *image,
                                 uint64_t address, bool innermost);

/* The same for a part of a frame, which may turn out to hold no function. */
uint32_t journal_native_part(struct journal *journal, const struct image *image, uint64_t address,
                             struct native_part part);

/* For the file of a sampled JIT function. `path` may be NULL. */
void journal_source(struct journal *journal, const struct process *process, const char *path);

/* From the root inwards: the first `kept` locations of the last stack, and then the given ones. */
uint32_t journal_stack(struct journal *journal, struct stack_path *last, size_t kept,
                       struct id_list locations);

/* The stack that is `parent`, or none, and one more location. */
uint32_t journal_extend_stack(struct journal *journal, uint32_t parent, uint32_t location);

/* Whether it ended while sampling, or is of a kind that counts whenever it happens. */
bool journal_wants_activity(const struct journal *journal, const struct activity_record *activity);

/* Lets the scribe start on the names that were asked for. */
void journal_send_requests(struct journal *journal);

/* Has all written that was added, and then has `errand` run. */
void journal_flush(struct journal *journal, const struct errand *errand);

/* The tables have grown too large, or the segment has had its share of the ring. */
bool journal_segment_is_full(const struct journal *journal);

/* Whether a flush should not wait for its usual time. */
bool journal_is_full(const struct journal *journal);

void journal_free(struct journal *journal);
