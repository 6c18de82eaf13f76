/* The few x86-64 instructions that the compiler needs. Slots lie at rsp, and rax is scratch. */
#pragma once

#include "pebble.h"

struct assembler {
    uint8_t *start;
    uint32_t size;
};

/* Makes a frame, and copies the arguments into its first slots. */
void x86_enter(struct assembler *out, int slot_count, int parameter_count);
void x86_return(struct assembler *out, int slot);

void x86_constant(struct assembler *out, int slot, int64_t value);
void x86_copy(struct assembler *out, int to, int from);
void x86_arithmetic(struct assembler *out, enum operation operation, int slot);
void x86_call(struct assembler *out, int slot, const struct function *callee);

/* These give the end of the jump, for x86_aim. */
uint8_t *x86_jump(struct assembler *out);
uint8_t *x86_jump_unless(struct assembler *out, int slot);
void x86_aim(uint8_t *jump, const uint8_t *target);
