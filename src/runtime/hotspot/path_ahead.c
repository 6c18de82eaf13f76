#include "runtime/hotspot/path_ahead.h"

#include "runtime/hotspot/callers.h"
#include "runtime/hotspot/scopes.h"
#include "unwind/instruction.h"

#define LONGEST_INSTRUCTION 15

struct position {
    uint64_t offset;
    struct path_ahead path;
};

/* A loop is left by a branch that the path has passed. */
struct explorer {
    uint64_t jump_targets[PATH_AHEAD_LIMIT];
    size_t jump_count;
    struct position branches[PATH_AHEAD_LIMIT];
    size_t branch_count;
};

static bool decode_at(struct jvm *jvm, const struct code *code, uint64_t offset,
                      struct instruction *instruction)
{
    if (offset >= code->size)
        return false;
    if (code->bytes)
        return instruction_decode(code->bytes + offset, code->size - offset, WORD, instruction);
    uint8_t bytes[LONGEST_INSTRUCTION];
    size_t size = MIN(sizeof bytes, code->size - offset);
    return remote_read(&jvm->remote, code->address + offset, bytes, size) &&
           instruction_decode(bytes, size, WORD, instruction);
}

/* String intrinsics save the stack pointer on the stack. A slot that the path filled is not there
 * yet. */
static bool pop_stack_pointer(struct walk *walk, struct path_ahead *path)
{
    uint64_t sp = walk->registers.value[X86_SP];
    uint64_t saved;
    if (path->moved < path->pushed || !walk_read(walk, sp + path->moved, &saved) ||
        saved - sp > UINT16_MAX)
        return false;
    path->moved = (int64_t)(saved - sp);
    return true;
}

/* False if the stack pointer is lost. */
static bool apply(struct walk *walk, struct path_ahead *path, const struct instruction *next)
{
    switch (next->effect) {
    case EFFECT_POP:
        if (next->operand == X86_SP)
            return pop_stack_pointer(walk, path);
        if (next->operand == X86_BP)
            path->bp_slot = path->moved;
        path->moved += (int64_t)WORD;
        return true;
    case EFFECT_PUSH:
        path->moved -= (int64_t)WORD;
        return true;
    case EFFECT_ADD_SP:
        path->moved += next->amount;
        return true;
    default:
        return next->effect != EFFECT_CHANGE_SP && next->effect != EFFECT_SP_FROM_BP &&
               next->effect != EFFECT_LEAVE;
    }
}

/* True the first time. */
static bool mark_target(struct explorer *explorer, uint64_t offset)
{
    for (size_t i = 0; i < explorer->jump_count; i++) {
        if (explorer->jump_targets[i] == offset)
            return false;
    }
    if (explorer->jump_count < PATH_AHEAD_LIMIT)
        explorer->jump_targets[explorer->jump_count++] = offset;
    return true;
}

static bool jump(struct explorer *explorer, struct position *at)
{
    while (!mark_target(explorer, at->offset)) {
        if (!explorer->branch_count)
            return false;
        *at = explorer->branches[--explorer->branch_count];
    }
    return true;
}

struct path_ahead path_ahead_follow(struct jvm *jvm, struct walk *walk, struct blob *blob,
                                    size_t limit)
{
    struct explorer explorer;
    explorer.jump_count = explorer.branch_count = 0;
    struct position at = {walk->registers.value[X86_PC] - blob->code->address, {.bp_slot = -1}};
    struct path_ahead *path = &at.path;
    struct instruction next;
    for (size_t count = 0; count < MIN(limit, PATH_AHEAD_LIMIT) &&
                           decode_at(jvm, blob->code, at.offset, &next) && apply(walk, path, &next);
         count++) {
        at.offset += next.length;
        /* The first step of an epilogue takes off the frame itself, but for rbp and the return
         * address. */
        if (path->moved - path->pushed != blob->header.frame_size - 2 * (int64_t)WORD &&
            path->bp_slot < 0)
            path->pushed = MAX(path->pushed, path->moved);
        if (next.flow == FLOW_BRANCH && next.amount > 0)
            explorer.branches[explorer.branch_count++] =
                (struct position){at.offset + next.amount, *path};
        if (next.flow == FLOW_JUMP) {
            at.offset += (int64_t)next.amount;
            if (!jump(&explorer, &at))
                break;
        }
        path->returns = next.flow == FLOW_RETURN;
        path->leaves = path->returns || next.flow == FLOW_STOP || at.offset >= blob->code->size;
        if (path->leaves || (next.flow == FLOW_CALL && blob_has_return_at(jvm, blob, at.offset)))
            break;
    }
    return *path;
}
