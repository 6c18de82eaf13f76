#include "target/memory.h"

#include <errno.h>
#include <sys/uio.h>

static size_t read_process(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    struct iovec ours = {bytes, size};
    struct iovec theirs = {(void *)(uintptr_t)address, size}; // NOLINT(performance-no-int-to-ptr)
    ssize_t got = process_vm_readv(memory->pid, &ours, 1, &theirs, 1, 0);
    if (got < 0 && (errno == EPERM || errno == EACCES || errno == ENOSYS))
        memory->denied = true;
    return got < 0 ? 0 : got;
}

static size_t read_nothing(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    (void)memory;
    (void)address;
    (void)bytes;
    (void)size;
    return 0;
}

struct memory memory_of_process(pid_t pid)
{
    return (struct memory){.read = read_process, .pid = pid};
}

struct memory memory_none(void)
{
    return (struct memory){.read = read_nothing};
}
