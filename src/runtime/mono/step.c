#include "runtime/mono/step.h"

#include <string.h>

#include "base/text.h"
#include "runtime/mono/label.h"
#include "runtime/mono/label_format.h"
#include "unwind/instruction.h"
#include "unwind/problems.h"

#define PROLOGUE_BYTES 128
#define ENTRY_BYTES 32
#define WORD ((int32_t)sizeof(uint64_t))

/* pop r11; push rbp; mov rbp, rsp */
static const uint8_t trampoline_entry[] = {0x41, 0x5b, 0x55, 0x48, 0x8b, 0xec};
#define POP_BYTES 2

static struct frame_shape frameless(int32_t offset)
{
    return (struct frame_shape){.known = true,
                                .return_by_sp = true,
                                .return_register = X86_REGISTER_COUNT,
                                .sp_offset = offset};
}

static bool is_precompiled_image(const struct place *place)
{
    const struct image *image = place->mapping ? place->mapping->image : NULL;
    return image && image->binary &&
           (text_ends_with(image->path, ".dll.so") || text_ends_with(image->path, ".exe.so"));
}

/* 0 if it is unknown. */
static uint64_t function_start(const struct place *place)
{
    struct symbol bounds;
    if (place->code)
        return place->address - place->offset;
    uint64_t bias = place->mapping->bias;
    return binary_function_bounds(place->mapping->image->binary, place->address - bias, &bounds)
               ? bounds.address + bias
               : 0;
}

/* The frame as it stands at the function's first jump or call. */
static struct frame_shape body_shape(struct walk *walk, const struct place *place)
{
    uint8_t bytes[PROLOGUE_BYTES];
    uint64_t start = function_start(place);
    size_t size = start ? process_read_code(walk->process, start, bytes, sizeof bytes) : 0;
    if (!size)
        return (struct frame_shape){0};
    struct instruction next;
    size_t offset = 0;
    while (instruction_decode(bytes + offset, size - offset, WORD, &next) && next.flow == FLOW_ON)
        offset += next.length;
    struct place body = *place;
    body.address = start + offset;
    body.offset = offset;
    return walk_frame_shape(walk, &body);
}

/* FLOW_ON for a caller, which is in the middle of its work. */
static enum flow next_flow(struct walk *walk, const struct place *place)
{
    uint8_t bytes[LONGEST_CALL_BYTES];
    struct instruction next;
    size_t size = walk->interrupted
                      ? process_read_code(walk->process, place->address, bytes, sizeof bytes)
                      : 0;
    return size && instruction_decode(bytes, size, WORD, &next) ? next.flow : FLOW_ON;
}

static enum step leave_method(struct walk *walk, const struct place *place)
{
    struct frame_shape shape = walk_frame_shape(walk, place);
    if (!shape.known)
        shape = next_flow(walk, place) == FLOW_RETURN ? frameless(0) : body_shape(walk, place);
    if (walk_leave_by_shape(walk, &shape) == STEP_DONE)
        return STEP_DONE;
    return shape.known ? walk_fail(walk, &problem_no_rule) : walk_leave(walk, place);
}

/*
 * A method that is yet to be compiled is a stub that calls a shared trampoline, only to tell it
 * where the stub's data are. The trampoline pops that address, and then links a frame.
 */
static enum step leave_stub(struct walk *walk, const struct place *place)
{
    uint8_t bytes[ENTRY_BYTES];
    size_t size =
        process_read_code(walk->process, place->address - place->offset, bytes, sizeof bytes);
    const uint8_t *entry =
        memmem(bytes, MIN(size, place->code->size), trampoline_entry, sizeof trampoline_entry);
    if (!entry)
        return leave_method(walk, place);
    ptrdiff_t offset = (ptrdiff_t)place->offset - (entry - bytes);
    enum flow flow = next_flow(walk, place);
    bool is_leaving = flow == FLOW_RETURN || flow == FLOW_STOP;
    if (offset >= (ptrdiff_t)sizeof trampoline_entry && !is_leaving)
        return walk_leave_by_frame_pointer(walk);
    struct frame_shape shape = frameless(offset == POP_BYTES || is_leaving ? 0 : WORD);
    return walk_leave_by_shape(walk, &shape) == STEP_DONE ? STEP_DONE
                                                          : walk_fail(walk, &problem_no_rule);
}

enum step mono_step(struct walk *walk, const struct place *place)
{
    uint32_t kind = place->code ? mono_kind_of(place->code) : 0;
    if (walk->process->word_size != WORD || (place->code ? !kind : !is_precompiled_image(place)))
        return STEP_DECLINED;
    walk_add(walk, place);
    return kind == MONO_CODE_STUB ? leave_stub(walk, place) : leave_method(walk, place);
}
