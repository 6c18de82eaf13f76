/*
 * A made-up process of a VM that needs its binary and its memory for a walk. It is sound, and is
 * damaged before each sample. All goes through the hooks of the VM's `struct runtime`.
 */
#pragma once

#include "made_vm.h"

#define WORD sizeof(uint64_t)
#define BASE UINT64_C(0x100000000) /* the address of its memory */
#define LIBRARY UINT64_C(0x400000) /* the bias of its binary */
#define CALL_BYTES 5
#define VM_SCENE_COUNT 4

/* In the binary. Each function is a call and a return, and then `nop`s. */
enum {
    OUTERMOST = FUZZ_CONTENTS,
    LEAF = FUZZ_CONTENTS + 0x40,
    NUMBERS = FUZZ_CONTENTS + 0x80, /* functions that return 2, 50 and 0, a word apart */
    WITHOUT_ROW = FUZZ_CONTENTS + 0x100,
    INTERPRETER = FUZZ_CONTENTS + 0x200, /* it has the frame of LuaJIT's */
    INTERPRETER_BYTES = 0x1000,
    INTERPRETER_FRAME_BYTES = 80,
    BINARY_END = INTERPRETER + INTERPRETER_BYTES,
};

/* In the memory. */
enum {
    VM_SAMPLES = 0x100,
    JIT_CODE = 0x800,
    JIT_CODE_END = 0xc00,
    VM_STACK = 0x1800,
    OBJECTS = 0x2000,
    MEMORY_BYTES = 0x5000,
};

struct vm_scene {
    struct process process;
    struct runtime_host host;
    const struct runtime *runtime;
    void *state;
    VECTOR(struct code *) codes; /* all that there ever was, as frames may point at them */
    size_t sample_count;
    uint8_t bytes[MEMORY_BYTES];
};

/* One VM. */
struct vm_kind {
    const struct runtime *runtime;
    const char *jit_path; /* of the mapping for its code */
    struct made_export exports[4];
    void (*furnish)(struct vm_scene *scene);
};

extern const struct vm_kind vm_kinds[VM_SCENE_COUNT];

/* Further registers are 0. */
struct vm_sample {
    uint64_t pc, sp, bp, bx, r13, r14, r15;
};

void vm_scene_add_sample(struct vm_scene *scene, struct vm_sample sample);

/* As a perf map would announce it. */
void vm_scene_add_code(struct vm_scene *scene, uint64_t offset, uint32_t size, const char *label);

/* `in` has rounds: which sample, how far to move its pc, and a length and so much damage. */
void vm_scene_play(size_t kind, struct cursor in);
