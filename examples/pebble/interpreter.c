/* Runs instructions one at a time, until their function is hot. */
#include "pebble.h"

#include <string.h>

enum {
    CALLS_BEFORE_COMPILING = 20
};

static int64_t interpret(struct function *function, const int64_t *arguments)
{
    if (++function->calls > CALLS_BEFORE_COMPILING && !function->stays_interpreted) {
        compiler_compile(function);
        return function->entry(function, arguments);
    }

    /* Every script function has this same native frame. The label says which one it is. */
    JITSIGHT_LABEL(label, function->interpreted_name);

    int64_t slots[MOST_SLOTS] = {0};
    memcpy(slots, arguments, function->parameter_count * sizeof *slots);
    for (struct instruction *next = function->instructions;;) {
        struct instruction *now = next++;
        jitsight_label_set_line(&label, now->line);
        now->has_run = true;
        int64_t *slot = &slots[now->slot];
        switch (now->operation) {
        case OP_CONSTANT:
            *slot = now->operand;
            break;
        case OP_COPY:
            *slot = slots[now->operand];
            break;
        case OP_ADD: /* unsigned, to wrap as compiled code does */
            *slot = (int64_t)((uint64_t)slot[0] + (uint64_t)slot[1]);
            break;
        case OP_SUBTRACT:
            *slot = (int64_t)((uint64_t)slot[0] - (uint64_t)slot[1]);
            break;
        case OP_MULTIPLY:
            *slot = (int64_t)((uint64_t)slot[0] * (uint64_t)slot[1]);
            break;
        case OP_LESS:
            *slot = slot[0] < slot[1];
            break;
        case OP_JUMP:
            next = &function->instructions[now->operand];
            break;
        case OP_JUMP_UNLESS:
            if (!*slot)
                next = &function->instructions[now->operand];
            break;
        case OP_CALL: {
            struct function *callee = &function->vm->functions[now->operand];
            *slot = callee->entry(callee, slot);
            break;
        }
        case OP_RETURN:
            return *slot;
        }
    }
}

/* Every script function starts life here. */
void interpreter_adopt(struct function *function, uint32_t line)
{
    function->entry = interpret;
    function->identity = (struct jitsight_function){
        .size = sizeof function->identity,
        .name = function->name,
        .file = function->vm->path,
        .line = line,
    };
    function->interpreted_name = jitsight_name_new(&function->identity, JITSIGHT_TIER_INTERPRETER);
}
