/*
 * Names from entries whose order is known, but not their times. An address that had one name keeps
 * it throughout. One that had several has its last from the first sample in code that was announced
 * later still, and none before. All zero is empty.
 */
#pragma once

#include "perf_data/jit_file.h"
#include "unwind/walk.h"

struct subject;

struct untimed_code {
    VECTOR(struct code_event) waiting; /* the last names, with the earliest at the end */
    struct map ordinals;               /* of the undisputed entries, by address */
};

/* Returns how many of the entries are disputed. Beside a dump, a map adds only bytecode. */
size_t untimed_code_take(struct untimed_code *untimed, struct jit_file *file,
                         struct subject *subject, bool has_dump, uint64_t time);

/* The frames of a sample at `time` may prove that waiting names now hold. */
void untimed_code_see_frames(struct untimed_code *untimed, struct subject *subject,
                             const struct frame *frames, size_t count, uint64_t time);

/* A runtime takes an entry in no executable memory for bytecode, but its mapping may come later. */
void untimed_code_name_again(struct subject *subject, uint64_t start, uint64_t end, uint64_t time);

void untimed_code_free(struct untimed_code *untimed);
