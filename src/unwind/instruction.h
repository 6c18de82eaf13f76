/* One x86 instruction, reduced to what it does to the stack, to rbp and to the flow of control. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LONGEST_CALL_BYTES 8

enum effect {
    EFFECT_NONE,
    EFFECT_PUSH,       /* of `operand`, a register or X86_REGISTER_COUNT */
    EFFECT_POP,        /* likewise */
    EFFECT_ADD_SP,     /* sp += amount */
    EFFECT_SP_FROM_BP, /* sp = rbp + amount */
    EFFECT_BP_FROM_SP, /* rbp = sp + amount */
    EFFECT_STORE_BP,   /* at sp + amount */
    EFFECT_LOAD_BP,    /* from sp + amount */
    EFFECT_LEAVE,
    EFFECT_CHANGE_SP, /* in some other way; `operand` is the register, if one is copied */
    EFFECT_CHANGE_BP,
};

enum flow {
    FLOW_ON,
    FLOW_CALL,
    FLOW_BRANCH, /* on, or by `amount` from its end */
    FLOW_JUMP,   /* by `amount` from its end */
    FLOW_RETURN,
    FLOW_STOP, /* an indirect jump, or a trap */
};

struct instruction {
    uint8_t length;
    uint8_t operand;
    enum effect effect;
    enum flow flow;
    int32_t amount;
};

bool instruction_decode(const uint8_t *bytes, size_t size, unsigned word_size,
                        struct instruction *instruction);

/* Whether the bytes can end with a call, as those before a return address do. */
bool instruction_ends_in_call(const uint8_t *bytes, size_t size, unsigned word_size);
