#include "runtime/erlang/frame_size.h"

#include "base/map.h"
#include "runtime/erlang/label.h"
#include "unwind/instruction.h"

#define WORD 8
#define INSTRUCTION_LIMIT 4096

struct path {
    uint32_t offset;
    int64_t moved; /* the Erlang stack's pointer, since the start */
    int64_t linked_at;
    bool has_linked;
    bool is_switched; /* to the scheduler's stack */
};

struct search {
    const struct process *process;
    const struct code *code;
    struct map seen;
    VECTOR(struct path) branches;
    /* A call that raises never returns, so what follows a call is looked at last. */
    VECTOR(struct path) after_calls;
    struct erlang_frame found;
};

static void find(struct search *search, int64_t offset)
{
    if (offset >= 0 && offset < CODE_SIZE_LIMIT)
        search->found = (struct erlang_frame){ERLANG_FRAME_BY_SP, (uint32_t)offset};
}

static void apply(struct path *path, const struct instruction *next)
{
    if (next->effect == EFFECT_CHANGE_SP || next->effect == EFFECT_SP_FROM_BP) {
        path->is_switched = !path->is_switched;
        path->has_linked = false;
    } else if (path->is_switched) {
        return;
    } else if (next->effect == EFFECT_ADD_SP) {
        path->moved += next->amount;
    } else if (next->effect == EFFECT_PUSH || next->effect == EFFECT_POP) {
        path->moved += next->effect == EFFECT_POP ? WORD : -WORD;
    } else if (next->effect == EFFECT_BP_FROM_SP) {
        path->has_linked = true;
        path->linked_at = path->moved;
    }
}

/* `jmp [BASE + INDEX * 8]`. A call to another module has r12 as its index, and so a prefix. */
static bool is_jump_table(const uint8_t *bytes, const struct instruction *next)
{
    return next->length > 2 && bytes[0] == 0xff && bytes[1] == 0x24;
}

static bool is_indirect_jump(const uint8_t *bytes, const struct instruction *next)
{
    return next->length > 1 && (bytes[0] == 0xff || bytes[1] == 0xff);
}

static bool is_function_entry(const struct search *search, int64_t offset)
{
    struct place place = process_locate(search->process, search->code->address + offset);
    enum erlang_kind kind = erlang_kind_of(place.code);
    return kind == ERLANG_PROLOGUE || (kind == ERLANG_FUNCTION && place.offset == 0);
}

/* `path` is already past the instruction. False if it does not simply go on. */
static bool pass(struct search *search, const struct path *path, const struct instruction *next)
{
    const uint8_t *bytes = search->code->bytes + path->offset - next->length;
    int64_t target = (int64_t)path->offset + next->amount;
    if (next->flow == FLOW_BRANCH || next->flow == FLOW_JUMP) {
        struct path branch = *path;
        branch.offset = (uint32_t)target;
        if (target >= 0 && target < search->code->size)
            vector_push(&search->branches, branch);
        else if (next->flow == FLOW_JUMP && is_function_entry(search, target))
            find(search, path->moved);
    } else if (next->flow == FLOW_CALL || (next->flow == FLOW_STOP && is_jump_table(bytes, next))) {
        vector_push(&search->after_calls, *path);
    } else if (next->flow == FLOW_RETURN ||
               (next->flow == FLOW_STOP && is_indirect_jump(bytes, next))) {
        find(search, path->moved);
    }
    return next->flow == FLOW_ON || next->flow == FLOW_BRANCH;
}

static void follow(struct search *search, struct path path)
{
    const struct code *code = search->code;
    struct instruction next;
    do {
        if (path.offset >= code->size || map_get(&search->seen, path.offset) ||
            search->seen.count >= INSTRUCTION_LIMIT ||
            !instruction_decode(code->bytes + path.offset, code->size - path.offset, WORD, &next))
            return;
        map_put(&search->seen, path.offset, 1);
        if (next.effect == EFFECT_LEAVE) {
            if (path.has_linked)
                find(search, path.linked_at + WORD);
            else
                search->found = (struct erlang_frame){ERLANG_FRAME_BY_BP, WORD};
            return;
        }
        apply(&path, &next);
        path.offset += next.length;
    } while (pass(search, &path, &next));
}

struct erlang_frame erlang_frame_at(const struct process *process, const struct code *code,
                                    uint32_t offset, bool is_switched)
{
    struct search search = {.process = process, .code = code};
    vector_push(&search.branches, (struct path){.offset = offset, .is_switched = is_switched});
    for (size_t taken = 0; search.found.base == ERLANG_FRAME_UNKNOWN;) {
        if (search.branches.count)
            follow(&search, search.branches.items[--search.branches.count]);
        else if (taken < search.after_calls.count)
            follow(&search, search.after_calls.items[taken++]);
        else
            break;
    }
    map_free(&search.seen);
    vector_free(&search.branches);
    vector_free(&search.after_calls);
    return search.found;
}
