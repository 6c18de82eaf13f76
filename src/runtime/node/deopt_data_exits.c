#include "runtime/node/deopt_data_exits.h"

/* A record is its mode above a tag, the step from the last one's offset, and its data. */
#define LONG_RECORD_TAG 3
#define NEXT_MODE 4
#define ORIGIN_SIZE 21

#define SIZE_FIELD_BITS 3
#define SIZE_FIELD(configuration, index) \
    ((configuration) >> (1 + (index)*SIZE_FIELD_BITS) & ((1 << SIZE_FIELD_BITS) - 1))

static bool take_next_mode(struct cursor *in, unsigned *mode)
{
    *mode += NEXT_MODE;
    return cursor_u8(in) == *mode && cursor_u8(in) == 0;
}

/* Four records whose modes follow each other: script offset, inlining, reason and index. */
static bool take_origin(struct cursor *in, unsigned mode, size_t index, struct deopt_origin *origin)
{
    if (cursor_u8(in) != mode)
        return false;
    cursor_skip(in, 1);
    origin->script_offset = (int32_t)cursor_u32(in);
    if (!take_next_mode(in, &mode))
        return false;
    origin->inlining = (int32_t)cursor_u32(in);
    if (!take_next_mode(in, &mode))
        return false;
    cursor_skip(in, 1);
    return take_next_mode(in, &mode) && cursor_u32(in) == index && !in->failed;
}

static void reverse(uint8_t *bytes, size_t size)
{
    for (size_t index = 0; index < size / 2; index++) {
        uint8_t byte = bytes[index];
        bytes[index] = bytes[size - 1 - index];
        bytes[size - 1 - index] = byte;
    }
}

/* The numbers of the modes change with every release, but no other records have this form. */
bool deopt_origins_read(uint8_t *relocations, size_t size, struct deopt_origin *origins,
                        size_t count)
{
    reverse(relocations, size);
    for (size_t start = 0; start < size && (size - start) / ORIGIN_SIZE >= count; start++) {
        unsigned mode = relocations[start];
        struct cursor in = cursor_over(relocations + start, size - start);
        size_t taken = 0;
        while (mode % NEXT_MODE == LONG_RECORD_TAG && taken < count &&
               take_origin(&in, mode, taken, &origins[taken]))
            taken++;
        if (taken)
            return taken == count;
    }
    return false;
}

/* Sizes are in bytes. */
struct safepoint_form {
    uint32_t count;
    bool has_exits;
    unsigned registers_size;
    unsigned offset_size;
    unsigned exit_size;
};

static struct safepoint_form take_form(struct cursor *in, unsigned count_at)
{
    struct cursor header = cursor_take(in, DEOPT_SAFEPOINTS_HEADER_SIZE);
    cursor_skip(&header, count_at);
    uint32_t count = cursor_u32(&header);
    uint32_t configuration = cursor_u32(&header);
    return (struct safepoint_form){count, configuration & 1, SIZE_FIELD(configuration, 0),
                                   SIZE_FIELD(configuration, 1), SIZE_FIELD(configuration, 2)};
}

uint64_t deopt_safepoints_size(struct cursor header, unsigned count_at)
{
    struct safepoint_form form = take_form(&header, count_at);
    uint64_t entry_size = form.offset_size + 1 + form.registers_size +
                          (form.has_exits ? form.exit_size + form.offset_size : 0);
    return DEOPT_SAFEPOINTS_HEADER_SIZE + form.count * entry_size;
}

bool deopt_calls_read(struct cursor safepoints, unsigned count_at, struct deopt_calls *calls)
{
    struct safepoint_form form = take_form(&safepoints, count_at);
    for (uint32_t index = 0; form.has_exits && index < form.count && !safepoints.failed; index++) {
        uint32_t offset = cursor_unsigned(&safepoints, form.offset_size);
        /* These two hold one more than their values, or 0. */
        uint32_t exit = cursor_unsigned(&safepoints, form.exit_size);
        uint32_t exit_offset = cursor_unsigned(&safepoints, form.offset_size);
        cursor_skip(&safepoints, 1 + form.registers_size);
        if (exit)
            vector_push(&calls->list, (struct deopt_call){offset, exit - 1, exit_offset - 1});
    }
    return !safepoints.failed;
}

void deopt_calls_free(struct deopt_calls *calls)
{
    vector_free(&calls->list);
}
