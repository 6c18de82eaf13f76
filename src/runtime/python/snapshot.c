#include "runtime/python/snapshot.h"

#include "base/file.h"
#include "runtime/python/function.h"

/* A program may make new functions for ever. */
#define KEPT_BLOCK_BYTES (8 * MIB)

static void forget_codes(struct snapshot *snapshot)
{
    vector_each (code, &snapshot->codes) {
        if (*code)
            code_release(*code);
    }
    vector_free(&snapshot->codes);
    interner_free(&snapshot->blocks);
    snapshot->block_bytes = 0;
}

static struct code *read_function(struct snapshot *snapshot, struct cursor *in, uint64_t time)
{
    uint64_t address = cursor_varint(in);
    struct cursor block = cursor_take(in, cursor_varint(in));
    if (!block.left)
        return NULL;
    bool is_new;
    uint32_t number = interner_add(&snapshot->blocks, block.at, block.left, &is_new);
    if (is_new) {
        struct code *code = function_decode(block, address);
        if (code)
            code->load_time = time;
        vector_push(&snapshot->codes, code);
        snapshot->block_bytes += block.left;
    }
    return snapshot->codes.items[number - 1];
}

static void read_run(struct snapshot *snapshot, struct cursor *in)
{
    struct chain_run run = {.anchor = cursor_varint(in), .first_frame = snapshot->frames.count};
    for (uint64_t count = cursor_varint(in); run.frame_count < count && in->left;
         run.frame_count++) {
        uint64_t index = cursor_varint(in) - 1;
        struct snapshot_frame frame = {.offset = cursor_varint(in)};
        if (index < snapshot->functions.count)
            frame.code = snapshot->functions.items[index];
        vector_push(&snapshot->frames, frame);
    }
    vector_push(&snapshot->runs, run);
}

void snapshot_load(struct snapshot *snapshot, const uint8_t *bytes, size_t size, uint64_t time)
{
    struct cursor in = cursor_over(bytes, size);
    if (snapshot->block_bytes > KEPT_BLOCK_BYTES)
        forget_codes(snapshot);
    snapshot->functions.count = snapshot->runs.count = snapshot->frames.count = 0;
    snapshot->end = size ? (enum chain_end)cursor_varint(&in) : CHAIN_BROKEN;
    for (uint64_t left = cursor_varint(&in); left && in.left; left--) {
        struct code *code = read_function(snapshot, &in, time);
        vector_push(&snapshot->functions, code);
    }
    for (uint64_t left = cursor_varint(&in); left && in.left; left--)
        read_run(snapshot, &in);
}

void snapshot_free(struct snapshot *snapshot)
{
    forget_codes(snapshot);
    vector_free(&snapshot->runs);
    vector_free(&snapshot->frames);
    vector_free(&snapshot->functions);
}
