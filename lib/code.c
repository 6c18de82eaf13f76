/* JIT code. What is kept for a later recorder lacks the machine code, which that can read itself.
 */
#include <string.h>

#include "described.h"
#include "kept.h"
#include "library.h"

#define CODE_SIZE_LIMIT (UINT32_C(1) << 30)

/* Leaves room in the ring for others. */
#define MESSAGE_SIZE_LIMIT (UINT32_C(1) << 22)

static bool lines_are_sound(const struct jitsight_code *code)
{
    if (code->line_count > API_TABLE_LIMIT || (code->line_count && !code->lines))
        return false;
    for (size_t i = 0; i < code->line_count; i++) {
        const struct jitsight_line *line = &code->lines[i];
        if (line->inlined > code->inline_count || (i && line->offset < line[-1].offset))
            return false;
    }
    return true;
}

static bool rule_is_sound(const struct jitsight_code *code)
{
    if (code->unwind == JITSIGHT_UNWIND_EH_FRAME)
        return code->eh_frame && code->eh_frame_size && code->eh_frame_size <= API_EH_FRAME_LIMIT;
    return code->unwind < JITSIGHT_UNWIND_EH_FRAME && code->frame_size <= INT32_MAX;
}

static bool range_is_sound(const void *address, size_t size)
{
    return address && size && size <= CODE_SIZE_LIMIT && size <= UINTPTR_MAX - (uintptr_t)address;
}

/* 0 if the description is wrong. */
static size_t message_size(const struct jitsight_code *code)
{
    size_t size = described_function_size(code->function);
    if (!size || !range_is_sound(code->address, code->code_size) || !lines_are_sound(code) ||
        !rule_is_sound(code) || (code->inline_count && !code->inlines))
        return 0;
    size += sizeof(struct api_code) + code->line_count * sizeof *code->lines + code->eh_frame_size;
    for (size_t i = 0; i < code->inline_count && size <= MESSAGE_SIZE_LIMIT; i++) {
        size_t function_size = described_function_size(code->inlines[i].function);
        if (!function_size || code->inlines[i].caller > i)
            return 0;
        size += sizeof(struct api_inline) + function_size;
    }
    return size <= MESSAGE_SIZE_LIMIT ? size : 0;
}

static void message_write(struct api_code *head, const struct jitsight_code *code)
{
    *head = (struct api_code){
        .event = {sender_now(), (uintptr_t)code->address, 0, CHANNEL_CODE_EXISTING},
        .first_address = (uintptr_t)code->address,
        .eh_frame_address = (uintptr_t)code->eh_frame,
        .size = code->code_size,
        .tier = code->tier,
        .flags = code->flags,
        .unwind = code->unwind,
        .frame_size = code->frame_size,
        .word_size = sizeof(void *),
        .line_count = code->line_count,
        .inline_count = code->inline_count,
        .eh_frame_size = code->eh_frame_size,
    };
    char *at = described_function_write((char *)(head + 1), code->function);
    if (code->line_count)
        at = mempcpy(at, code->lines, code->line_count * sizeof *code->lines);
    for (size_t i = 0; i < code->inline_count; i++) {
        struct api_inline call = {code->inlines[i].caller, code->inlines[i].call_line};
        at = described_function_write(mempcpy(at, &call, sizeof call), code->inlines[i].function);
    }
    if (code->eh_frame_size)
        memcpy(at, code->eh_frame, code->eh_frame_size);
}

/* The machine code is left out when room is short. */
static void message_send(const struct api_code *kept, size_t size, const void *bytes)
{
    struct api_code *sent = sender_reserve(&library_sender, size + kept->size, SENDER_OPTIONAL);
    uint32_t byte_count = sent ? kept->size : 0;
    if (!sent)
        sent = sender_reserve(&library_sender, size, SENDER_VITAL);
    if (!sent)
        return;
    memcpy(mempcpy(sent, kept, size), bytes, byte_count);
    sent->event.flags = 0;
    sent->byte_count = byte_count;
    sender_commit(sent, CHANNEL_CODE_DESCRIBED);
}

jitsight_code_id jitsight_code_load(const struct jitsight_code *code)
{
    struct jitsight_code ours;
    described_copy(&ours, sizeof ours, code);
    if (ours.unwind != JITSIGHT_UNWIND_EH_FRAME)
        ours.eh_frame_size = 0;
    size_t size = message_size(&ours);
    struct api_code *kept = size ? kept_new(CHANNEL_CODE_DESCRIBED, size) : NULL;
    if (!kept)
        return 0;
    message_write(kept, &ours);
    kept_show(kept);
    if (library_has_recorder())
        message_send(kept, size, ours.address);
    return kept_id(kept);
}

void jitsight_code_move(jitsight_code_id code, const void *address)
{
    struct api_code *kept = kept_find(code, CHANNEL_CODE_DESCRIBED);
    if (!kept || !range_is_sound(address, kept->size))
        return;
    struct channel_code_moved moved = {{.time = sender_now(), .address = kept->event.address},
                                       (uintptr_t)address};
    kept_hide(kept);
    kept->event.time = moved.event.time;
    kept->event.address = moved.destination;
    kept_show(kept);
    described_send(CHANNEL_CODE_MOVED, &moved, sizeof moved);
}

void jitsight_code_unload(jitsight_code_id code)
{
    struct api_code *kept = kept_find(code, CHANNEL_CODE_DESCRIBED);
    if (!kept)
        return;
    struct channel_code_unloaded unloaded = {{.address = kept->event.address}, kept->size};
    kept_free(kept);
    unloaded.event.time = sender_now();
    described_send(CHANNEL_CODE_UNLOADED, &unloaded, sizeof unloaded);
}
