/* Another process's memory, behind an interface so that tests can supply their own. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define MEMORY_PIECE_LIMIT 32

struct memory_piece {
    uint64_t address;
    void *bytes;
    size_t size;
};

struct memory {
    /* How many bytes arrived, from the first on. */
    size_t (*read)(struct memory *memory, uint64_t address, void *bytes, size_t size);
    /* NULL, or reads up to MEMORY_PIECE_LIMIT at once: how many arrived whole, from the first on.
     */
    size_t (*gather)(struct memory *memory, const struct memory_piece *pieces, size_t count);
    pid_t pid;
    bool denied; /* a read was refused */
};

struct memory memory_of_process(pid_t pid);

/* Reads nothing: for a process that has ended or runs another program now. */
struct memory memory_none(void);

static inline bool memory_read(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    return memory->read(memory, address, bytes, size) == size;
}
