#include "runtime/luajit/step.h"

#include <string.h>

#include "runtime/stand_in.h"
#include "unwind/borrowed_frame.h"
#include "unwind/site_cache.h"

/* The frame of vm_x64.dasc. */
#define WORD 8
#define FRAME_BYTES 80
#define THREAD_SLOT 16
#define TRACE_ENTRY_BYTES 16
/* A stub pushes the exit's number in two halves; the handler then saves two sets of registers. */
#define EXIT_STUB_BYTES 16
#define REGISTER_SET_BYTES 128
#define PUSH_BYTE_OPCODE 0x6a
#define AHEAD_BYTES 256

static const struct problem problem_no_frame = {
    PROBLEM_TRUNCATED,
    "LuaJIT's interpreter frame was not where it should be, as happens while it is built",
    "None is needed unless this is a large share.",
};

static const struct problem problem_no_function = {
    PROBLEM_ESTIMATED,
    "(Lua interpreter) stands for a call of a library or C function, and hides the Lua function "
    "that made it",
    "Nothing names it. The frames above it show what was called.",
};

static const struct problem problem_unread = {
    PROBLEM_UNNAMED,
    "an interpreted Lua function could not be read from the VM's memory",
    "None is needed for a few samples, or for those of the program's end.",
};

void lua_stepper_init(struct lua_stepper *stepper)
{
    static const uint8_t saved[] = {X86_PC, X86_BP, X86_BX, X86_R15, X86_R14};
    *stepper = (struct lua_stepper){
        .interpreter = stand_in_new("(Lua interpreter)", "luajit", TIER_RUNTIME),
        .unread = stand_in_new_unknown("[unknown: interpreted Lua]", "luajit", TIER_INTERPRETER),
        .trace_exit = stand_in_new("(trace exit)", "luajit", TIER_RUNTIME),
    };
    struct cfi_row row = {.cfa = {.kind = CFI_IS_REGISTER, .base = X86_SP, .offset = FRAME_BYTES}};
    for (size_t i = 0; i < sizeof saved; i++)
        row.registers[saved[i]] =
            (struct cfi_rule){.kind = CFI_AT_OFFSET, .offset = -WORD * (int32_t)(i + 1)};
    stepper->row_size = row_shorten(&row, &stepper->row);
}

void lua_stepper_free(struct lua_stepper *stepper)
{
    lua_states_free(&stepper->states);
    lua_interpreted_free(&stepper->functions);
    code_release(stepper->interpreter);
    code_release(stepper->unread);
    code_release(stepper->trace_exit);
}

/* Debian's binary is stripped, but no compiler saves registers in the interpreter's order. */
bool lua_is_in_interpreter(const struct lua_stepper *stepper, struct walk *walk,
                           const struct place *place)
{
    uint64_t pc = walk->registers.value[X86_PC] - place->mapping->bias;
    const struct short_row *row =
        site_cache_find(walk->sites, place->mapping->image, pc, walk->interrupted).row;
    return row && row->count == stepper->row.count &&
           memcmp(row, &stepper->row, stepper->row_size) == 0;
}

/* The frame holds the running Lua thread as well as a return address. */
static bool is_frame_at(struct lua_stepper *stepper, struct walk *walk, uint32_t extra)
{
    uint64_t thread;
    return borrowed_frame_fits(walk, &stepper->row, extra) &&
           walk_read(walk, walk->registers.value[X86_SP] + extra + THREAD_SLOT, &thread) &&
           lua_states_have_thread(&stepper->states, &walk->process->memory, thread);
}

/* Which trace is being left is not in the sample, so the size of each is tried. 0 if none fits. */
static uint32_t find_below_trace(struct lua_stepper *stepper, struct walk *walk, uint32_t pushed)
{
    vector_each (spill, &stepper->states.spill_sizes) {
        uint32_t extra = TRACE_ENTRY_BYTES + *spill + pushed;
        if (is_frame_at(stepper, walk, extra))
            return extra;
    }
    return 0;
}

/* Among the saved registers is the stack pointer from before they were saved. */
static bool has_saved_registers(struct walk *walk)
{
    const uint64_t place_of_sp = REGISTER_SET_BYTES + 4 * WORD;
    uint64_t sp = walk->registers.value[X86_SP];
    uint64_t saved;
    return walk_read(walk, sp + place_of_sp, &saved) &&
           saved - sp == (uint64_t)2 * REGISTER_SET_BYTES;
}

static uint32_t find_while_leaving(struct lua_stepper *stepper, struct walk *walk, uint32_t limit)
{
    uint32_t extra = 0;
    for (uint32_t pushed = 0; pushed <= limit && !extra; pushed += WORD)
        extra = find_below_trace(stepper, walk, pushed);
    return extra;
}

static enum step leave(struct lua_stepper *stepper, struct walk *walk, uint32_t extra)
{
    enum step step = borrowed_frame_leave(walk, &stepper->row, extra);
    return step == STEP_DECLINED ? walk_fail(walk, &problem_no_frame) : step;
}

/* Subroutines such as the one for rounding lie within the interpreter, and have no frame. */
static bool leave_subroutine(struct walk *walk)
{
    uint8_t bytes[AHEAD_BYTES];
    struct registers before = walk->registers;
    size_t size = process_read_code(walk->process, before.value[X86_PC], bytes, sizeof bytes);
    struct frame_shape shape = frame_shape_ahead(bytes, size, WORD);
    if (walk_leave_by_shape(walk, &shape) != STEP_DONE)
        return false;
    static const uint8_t kept[] = {X86_BX, X86_R14, X86_R15};
    for (size_t i = 0; i < sizeof kept; i++) {
        if (registers_has(&before, kept[i]))
            registers_set(&walk->registers, kept[i], before.value[kept[i]]);
    }
    return true;
}

static void add_interpreter(struct lua_stepper *stepper, struct walk *walk,
                            const struct place *place)
{
    /* Further out, it is mostly the C function by which the host entered Lua. */
    bool is_innermost = true;
    vector_each (frame, &walk->frames)
        is_innermost &= !frame->code;
    stand_in_add_for(walk, stepper->interpreter, place->address,
                     is_innermost ? &problem_no_function : NULL);
}

enum step lua_step_interpreter(struct lua_stepper *stepper, struct walk *walk,
                               const struct place *place)
{
    uint32_t extra =
        has_saved_registers(walk) ? find_below_trace(stepper, walk, 2 * REGISTER_SET_BYTES) : 0;
    if (extra) {
        stand_in_add(walk, stepper->trace_exit, place->address);
        return leave(stepper, walk, extra);
    }
    if (!walk->interrupted || !stepper->states.all.count || is_frame_at(stepper, walk, 0)) {
        enum lua_finding finding = lua_interpreted_add(&stepper->functions, walk);
        if (finding == LUA_FUNCTION_UNREAD)
            stand_in_add_for(walk, stepper->unread, place->address, &problem_unread);
        else if (finding == LUA_FUNCTION_NONE)
            add_interpreter(stepper, walk, place);
        return leave(stepper, walk, 0);
    }
    add_interpreter(stepper, walk, place);
    if (leave_subroutine(walk))
        return STEP_DONE;
    extra = is_frame_at(stepper, walk, TRACE_ENTRY_BYTES)
                ? TRACE_ENTRY_BYTES
                : find_while_leaving(stepper, walk, REGISTER_SET_BYTES);
    return leave(stepper, walk, extra);
}

enum step lua_step_trace(struct lua_stepper *stepper, struct walk *walk, const struct place *place)
{
    walk_add(walk, place);
    return leave(stepper, walk, TRACE_ENTRY_BYTES + lua_trace_spill_at(place->code, place->offset));
}

static bool is_in_exit_stub(struct lua_stepper *stepper, struct walk *walk, uint32_t extra)
{
    uint8_t opcode = 0;
    process_read_code(walk->process, walk->registers.value[X86_PC], &opcode, sizeof opcode);
    return walk->interrupted &&
           (opcode == PUSH_BYTE_OPCODE || extra != find_below_trace(stepper, walk, 0));
}

enum step lua_step_unknown(struct lua_stepper *stepper, struct walk *walk,
                           const struct place *place)
{
    uint32_t extra = find_while_leaving(stepper, walk, walk->interrupted ? EXIT_STUB_BYTES : 0);
    if (!extra)
        return STEP_DECLINED;
    if (is_in_exit_stub(stepper, walk, extra))
        stand_in_add(walk, stepper->trace_exit, place->address);
    else
        walk_add(walk, place);
    return leave(stepper, walk, extra);
}
