#include "jit/api_message.h"

#include "api_format.h"
#include "jitsight.h"

/* As the numbers stand in a message. */
#define CODE_HEAD_SIZE (sizeof(struct api_code) - sizeof(struct channel_code_event))

/* `unstated` stands for JITSIGHT_TIER_NONE, and for a tier from a later library. */
static enum tier tier_of(uint64_t number, enum tier unstated)
{
    static const enum tier tiers[] = {
        [JITSIGHT_TIER_INTERPRETER] = TIER_INTERPRETER,
        [JITSIGHT_TIER_BASELINE] = TIER_BASELINE,
        [JITSIGHT_TIER_OPTIMISED] = TIER_OPTIMISED,
        [JITSIGHT_TIER_RUNTIME] = TIER_RUNTIME,
        [JITSIGHT_TIER_GC] = TIER_GC,
        [JITSIGHT_TIER_COMPILER] = TIER_COMPILER,
    };
    return number != JITSIGHT_TIER_NONE && number < COUNT_OF(tiers) ? tiers[number] : unstated;
}

bool api_tier_is_managed(enum tier tier)
{
    return tier == TIER_INTERPRETER || tier == TIER_BASELINE || tier == TIER_OPTIMISED ||
           tier == TIER_JIT;
}

/* NULL for an empty one. */
static const char *read_text(struct cursor *in, struct arena *arena)
{
    const char *text = cursor_text(in);
    return *text ? arena_copy(arena, text, strnlen(text, API_TEXT_LIMIT)) : NULL;
}

static struct source_function read_function(struct cursor *in, enum tier tier, struct arena *arena)
{
    struct source_function function = {.flags = api_tier_is_managed(tier) ? FUNCTION_MANAGED : 0};
    function.line = cursor_u32(in);
    function.column = cursor_u32(in);
    function.name = read_text(in, arena);
    function.module = read_text(in, arena);
    function.file = read_text(in, arena);
    if (!function.name)
        cursor_fail(in);
    return function;
}

static void read_lines(struct cursor *in, const struct api_code *head, struct code *code)
{
    for (uint32_t i = 0; i < head->line_count && !in->failed; i++) {
        struct code_line line = {.offset = cursor_u32(in)};
        line.line = cursor_u32(in);
        uint32_t inlined = cursor_u32(in);
        if (inlined > head->inline_count || (i && line.offset < vector_last(&code->lines).offset))
            cursor_fail(in);
        vector_push(&code->lines, line);
        if (head->inline_count)
            vector_push(&code->line_inlines, inlined);
    }
}

static void read_inlines(struct cursor *in, const struct api_code *head, struct code *code)
{
    for (uint32_t i = 0; i < head->inline_count && !in->failed; i++) {
        struct code_inline inlined = {.caller = cursor_u32(in)};
        inlined.call_line = cursor_u32(in);
        inlined.function = read_function(in, code->tier, &code->arena);
        if (inlined.caller > i)
            cursor_fail(in);
        vector_push(&code->inlines, inlined);
    }
}

static void read_unwind_rule(struct cursor *in, const struct api_code *head, struct code *code)
{
    const uint8_t *eh_frame = cursor_bytes(in, head->eh_frame_size);
    code->frame_size = head->frame_size;
    if (head->unwind == JITSIGHT_UNWIND_FRAME_POINTER)
        code->flags |= CODE_FRAME_POINTER;
    if (head->unwind == JITSIGHT_UNWIND_FIXED_FRAME)
        code->flags |= CODE_FIXED_FRAME;
    if (head->unwind == JITSIGHT_UNWIND_EH_FRAME && !in->failed) {
        code->unwind = cfi_table_from_eh_frame(eh_frame, head->eh_frame_size,
                                               head->eh_frame_address, head->word_size);
        code->unwind_shift = head->first_address - code->address;
    }
}

static uint32_t flags_of(const struct api_code *head, enum tier tier)
{
    bool is_piece = head->flags & JITSIGHT_CODE_PIECE;
    return CODE_DESCRIBED | (is_piece ? CODE_PIECE : 0) |
           (api_tier_is_managed(tier) ? CODE_COUNTED : 0) |
           (head->flags & JITSIGHT_CODE_OSR ? CODE_OSR : 0);
}

static bool head_is_sound(const struct api_code *head, uint64_t address)
{
    return head->size && head->size <= CODE_SIZE_LIMIT && head->size <= UINT64_MAX - address &&
           head->frame_size <= INT32_MAX && (head->word_size == 4 || head->word_size == 8) &&
           (!head->byte_count || head->byte_count == head->size);
}

struct code *api_read_code(struct cursor *in, uint64_t address)
{
    struct api_code head;
    const uint8_t *numbers = cursor_bytes(in, CODE_HEAD_SIZE);
    if (!numbers)
        return NULL;
    memcpy((char *)&head + sizeof head.event, numbers, CODE_HEAD_SIZE);
    if (!head_is_sound(&head, address))
        return NULL;

    struct code *code = code_new(address, head.size, "", 0);
    code->tier = tier_of(head.tier, TIER_JIT);
    code->flags = flags_of(&head, code->tier);
    code->function = read_function(in, code->tier, &code->arena);
    code->label = code->function.name;
    read_lines(in, &head, code);
    read_inlines(in, &head, code);
    read_unwind_rule(in, &head, code);
    const uint8_t *bytes = cursor_bytes(in, head.byte_count);
    if (in->failed) {
        code_release(code);
        return NULL;
    }
    if (head.byte_count)
        code->bytes = bytes_copy(bytes, head.byte_count);
    return code;
}

struct code *api_read_name(struct cursor *in)
{
    struct code *name = code_new(0, 0, "", 0);
    name->tier = tier_of(cursor_u64(in), TIER_NATIVE);
    name->function = read_function(in, name->tier, &name->arena);
    if (!in->failed)
        return name;
    code_release(name);
    return NULL;
}
