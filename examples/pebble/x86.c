#include "x86.h"

#include <string.h>

#define PUT(out, bytes) put(out, bytes, sizeof(bytes) - 1)

/* Each is followed by the offset of a slot. */
#define LOAD "\x48\x8b\x84\x24"         /* mov rax, [rsp + ...] */
#define STORE "\x48\x89\x84\x24"        /* mov [rsp + ...], rax */
#define ADD "\x48\x03\x84\x24"          /* add rax, [rsp + ...] */
#define SUBTRACT "\x48\x2b\x84\x24"     /* sub rax, [rsp + ...] */
#define MULTIPLY "\x48\x0f\xaf\x84\x24" /* imul rax, [rsp + ...] */
#define COMPARE "\x48\x3b\x84\x24"      /* cmp rax, [rsp + ...] */
#define POINT_AT "\x48\x8d\xb4\x24"     /* lea rsi, [rsp + ...] */
#define LOAD_ARGUMENT "\x48\x8b\x86"    /* mov rax, [rsi + ...] */
#define RESERVE "\x48\x81\xec"          /* sub rsp, ... */

static void put(struct assembler *out, const void *bytes, size_t size)
{
    memcpy(out->start + out->size, bytes, size);
    out->size += size;
}

static void put_with_slot(struct assembler *out, const char *opcode, int slot)
{
    int32_t offset = slot * (int32_t)sizeof(int64_t);
    put(out, opcode, strlen(opcode));
    put(out, &offset, sizeof offset);
}

void x86_enter(struct assembler *out, int slot_count, int parameter_count)
{
    PUT(out, "\x55\x48\x89\xe5"); /* push rbp; mov rbp, rsp */
    put_with_slot(out, RESERVE, slot_count);
    for (int slot = 0; slot < parameter_count; slot++) {
        put_with_slot(out, LOAD_ARGUMENT, slot);
        put_with_slot(out, STORE, slot);
    }
}

void x86_return(struct assembler *out, int slot)
{
    put_with_slot(out, LOAD, slot);
    PUT(out, "\xc9\xc3"); /* leave; ret */
}

void x86_constant(struct assembler *out, int slot, int64_t value)
{
    PUT(out, "\x48\xb8"); /* mov rax, ... */
    put(out, &value, sizeof value);
    put_with_slot(out, STORE, slot);
}

void x86_copy(struct assembler *out, int to, int from)
{
    put_with_slot(out, LOAD, from);
    put_with_slot(out, STORE, to);
}

void x86_arithmetic(struct assembler *out, enum operation operation, int slot)
{
    static const char *const opcodes[] = {
        [OP_ADD] = ADD, [OP_SUBTRACT] = SUBTRACT, [OP_MULTIPLY] = MULTIPLY, [OP_LESS] = COMPARE};
    put_with_slot(out, LOAD, slot);
    put_with_slot(out, opcodes[operation], slot + 1);
    if (operation == OP_LESS)
        PUT(out, "\x0f\x9c\xc0\x0f\xb6\xc0"); /* setl al; movzx eax, al */
    put_with_slot(out, STORE, slot);
}

void x86_call(struct assembler *out, int slot, const struct function *callee)
{
    PUT(out, "\x48\xbf"); /* mov rdi, ... */
    put(out, &callee, sizeof callee);
    put_with_slot(out, POINT_AT, slot);
    PUT(out, "\xff\x17"); /* call [rdi], which is callee->entry */
    put_with_slot(out, STORE, slot);
}

uint8_t *x86_jump(struct assembler *out)
{
    PUT(out, "\xe9\0\0\0\0"); /* jmp */
    return out->start + out->size;
}

uint8_t *x86_jump_unless(struct assembler *out, int slot)
{
    put_with_slot(out, LOAD, slot);
    PUT(out, "\x48\x85\xc0\x0f\x84\0\0\0\0"); /* test rax, rax; jz */
    return out->start + out->size;
}

void x86_aim(uint8_t *jump, const uint8_t *target)
{
    int32_t distance = (int32_t)(target - jump);
    memcpy(jump - sizeof distance, &distance, sizeof distance);
}
