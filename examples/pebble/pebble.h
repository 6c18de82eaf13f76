/*
 * Pebble: a language of integers and functions, with an interpreter and a compiler for x86-64.
 * It shows how a VM uses jitsight.h; docs/make-your-vm-profilable.md is the guided tour.
 */
#pragma once

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <jitsight.h>

/* Fixed sizes keep memory management out of the way. */
enum {
    MOST_FUNCTIONS = 128,
    MOST_INSTRUCTIONS = 256,
    MOST_SLOTS = 32,
    NAME_SIZE = 32
};

/* A frame is a row of slots: parameters, then variables, then temporary values. */
enum operation {
    OP_CONSTANT,    /* slot = operand */
    OP_COPY,        /* slot = the slot that operand names */
    OP_ADD,         /* slot = slot + the next slot */
    OP_SUBTRACT,    /* likewise */
    OP_MULTIPLY,    /* likewise */
    OP_LESS,        /* likewise */
    OP_JUMP,        /* go to the instruction that operand names */
    OP_JUMP_UNLESS, /* likewise, if slot is 0 */
    OP_CALL,        /* slot = the function that operand names, of the slots from this one on */
    OP_RETURN,      /* slot is the result */
};

struct instruction {
    enum operation operation;
    int slot;
    int64_t operand;
    uint32_t line;
    bool has_run; /* in the interpreter; the compiler takes the others to be cold */
};

struct function;

/* Interpreted, compiled and built-in functions are all called this way. */
typedef int64_t entry_point(struct function *function, const int64_t *arguments);

/* A compiled function has two pieces, so that what seldom runs stays out of the caches. */
enum {
    HOT,
    COLD,
    PIECES
};

struct function {
    entry_point *entry; /* first, where compiled code looks for it */
    struct vm *vm;
    char name[NAME_SIZE];
    int parameter_count;
    struct instruction instructions[MOST_INSTRUCTIONS];
    int instruction_count; /* 0 for a built-in */
    bool stays_interpreted;
    int64_t calls;
    uint8_t *code;

    /* What the profiler knows it by. */
    struct jitsight_function identity;
    jitsight_name interpreted_name;
    jitsight_code_id pieces[PIECES];
};

/* Where `throw` lands. */
struct handler {
    jmp_buf landing;
    struct handler *outer;
};

struct vm {
    const char *path;
    struct function functions[MOST_FUNCTIONS];
    int function_count;
    struct handler *handler;
    uint64_t random;
    int64_t code_bytes;
};

/* vm.c */
_Noreturn void vm_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
struct function *vm_add(struct vm *vm, const char *name, entry_point *entry);
struct function *vm_find(struct vm *vm, const char *name);
void vm_free(struct vm *vm);

/* reader.c: defines the functions of the script at vm->path. */
void reader_load(struct vm *vm);

/* interpreter.c */
void interpreter_adopt(struct function *function, uint32_t line);

/* compiler.c */
void compiler_compile(struct function *function);
void compiler_discard(struct function *function);

/* builtins.c */
void builtins_add(struct vm *vm);
