/* What a runtime needs around it, made up: a binary to recognise, and a recorder to tell. */
#pragma once

#include "base/cursor.h"
#include "runtime/runtime.h"

/* Above the kernel's highest, so that no process is touched. */
#define FUZZ_PID 5000000

/* Where a made binary has its contents. They are its `.rodata` too. */
#define FUZZ_CONTENTS 0x200

struct made_export {
    const char *name;
    uint64_t address;
    uint64_t size;
};

struct binary *fuzz_make_binary(const struct made_export *exports, size_t count,
                                struct cursor contents, struct cursor eh_frame);

/* As after an attach. It reads all that it is told, and keeps nothing. */
struct runtime_host fuzz_make_host(struct process *process);
