#include "runtime/erlang/scheduler.h"

#include "base/file.h"
#include "unwind/instruction.h"
#include "unwind/stack_reader.h"

#define WORD 8
#define OUTER_BYTES (16 * KIB)
/* For the frame's alignment, and for what JIT code pushes before a call. */
#define SLACK_BYTES 256
#define CALL_OPCODE 0xe8

struct outer_stack {
    struct stack_window window;
    uint64_t slot; /* of the loop's return address */
    uint8_t bytes[OUTER_BYTES];
};

static const struct problem problem_no_loop = {
    PROBLEM_TRUNCATED,
    "the start of an Erlang scheduler's stack was not found",
    "None is needed for a few samples. Otherwise, tell us which build of Erlang/OTP this is.",
};

void erlang_schedulers_study(struct erlang_schedulers *schedulers, struct process *process,
                             struct code *loop)
{
    if (!process_fetch_code(process, loop, loop->address))
        return;
    struct instruction next;
    for (size_t at = 0;
         instruction_decode(loop->bytes + at, loop->size - at, WORD, &next) && next.flow == FLOW_ON;
         at += next.length) {
        if (next.effect == EFFECT_ADD_SP && next.amount < 0) {
            schedulers->frame_size = (uint32_t) - (int64_t)next.amount;
            return;
        }
    }
}

/* The entry calls the loop, or jumps to it. */
static bool is_return_of_loop(const struct erlang_schedulers *schedulers, struct walk *walk,
                              uint64_t pc)
{
    if (pc - schedulers->entry.address < schedulers->entry.size)
        return walk_is_return_address(walk, pc);
    uint8_t call[1 + sizeof(int32_t)];
    int32_t distance;
    if (!process_locate(walk->process, pc).mapping ||
        process_read_code(walk->process, pc - sizeof call, call, sizeof call) != sizeof call)
        return false;
    memcpy(&distance, call + 1, sizeof distance);
    return call[0] == CALL_OPCODE && pc + distance == schedulers->entry.address;
}

static void read_outer_stack(const struct erlang_schedulers *schedulers, struct walk *walk,
                             uint64_t start, struct outer_stack *outer)
{
    struct memory *memory = &walk->process->memory;
    size_t size = memory->read(memory, start, outer->bytes, sizeof outer->bytes);
    outer->window = (struct stack_window){start, outer->bytes, size};
    outer->slot = 0;
    for (uint64_t slot = start, pc; slot - start < SLACK_BYTES && !outer->slot; slot += WORD) {
        if (stack_window_read(&outer->window, slot, WORD, &pc) &&
            is_return_of_loop(schedulers, walk, pc))
            outer->slot = slot;
    }
}

enum step erlang_schedulers_leave(struct erlang_schedulers *schedulers, struct walk *walk)
{
    if (!schedulers->frame_size)
        return walk_fail(walk, &problem_no_loop);
    struct outer_stack *outer = map_get_pointer(&schedulers->by_tid, walk->tid);
    if (!outer) {
        outer = allocate_zeroed(1, sizeof *outer);
        map_put_pointer(&schedulers->by_tid, walk->tid, outer);
    }
    uint64_t start = walk->registers.value[X86_SP] + schedulers->frame_size;
    if (outer->slot - start >= SLACK_BYTES)
        read_outer_stack(schedulers, walk, start, outer);
    uint64_t pc;
    if (!outer->slot || !stack_window_read(&outer->window, outer->slot, WORD, &pc))
        return walk_fail(walk, &problem_no_loop);
    stack_reader_add_constant(walk->stack, outer->window);
    return walk_enter(walk, pc, outer->slot + WORD, NULL);
}

void erlang_schedulers_free(struct erlang_schedulers *schedulers)
{
    map_each (entry, &schedulers->by_tid)
        free(entry->pointer);
    map_free(&schedulers->by_tid);
}
