/*
 * The runtime tells where a precompiled method starts when it is first called, but not where it
 * ends. That is in the table of functions of its image, a PE file that stays mapped for good.
 */
#pragma once

#include "target/process.h"

/* Offsets from the base of an image, or of a heap of compiled code. */
struct function_entry {
    uint32_t begin;
    uint32_t end;
    uint32_t unwind_data;
};

/* All zero is empty. */
struct precompiled_images {
    VECTOR(struct precompiled_image) all;
};

struct precompiled_body {
    uint64_t start;
    uint32_t size;    /* without its funclets, which the table lists as functions of their own */
    const char *name; /* of the image's file, without folder or suffix; it lasts as the images do */
};

/* False unless `address` is in a function. */
bool precompiled_find(struct precompiled_images *images, struct process *process, uint64_t address,
                      struct precompiled_body *body);

void precompiled_images_free(struct precompiled_images *images);
