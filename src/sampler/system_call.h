/* What /proc/PID/task/TID/syscall says of a thread that is not running. */
#pragma once

#include <stddef.h>

#include "binary/x86.h"

#define SYSTEM_CALL_ARGUMENTS 6

struct system_call {
    int64_t number; /* negative if the thread waits in no call: for a page, or stopped */
    uint64_t arguments[SYSTEM_CALL_ARGUMENTS];
    uint64_t sp;
    uint64_t pc;
};

/* False for "running", and for any other text that gives no place in user space. */
bool system_call_parse(const char *text, struct system_call *call);

/* A constant, or NULL if the headers that we were built with do not know the number. */
const char *system_call_name(int64_t number, unsigned word_size);

/* The pc, the stack pointer and those that hold the arguments. */
struct registers system_call_registers(const struct system_call *call, unsigned word_size);
