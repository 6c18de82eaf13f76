#include "target/memory.h"

#include <errno.h>
#include <sys/uio.h>

#include "base/alloc.h"
#include "target/stand_in.h"

/* How many bytes arrived. */
static size_t transfer(struct memory *memory, const struct memory_piece *pieces, size_t count)
{
    struct iovec ours[MEMORY_PIECE_LIMIT];
    struct iovec theirs[MEMORY_PIECE_LIMIT];
    for (size_t i = 0; i < count; i++) {
        ours[i] = (struct iovec){pieces[i].bytes, pieces[i].size};
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        theirs[i] = (struct iovec){(void *)(uintptr_t)pieces[i].address, pieces[i].size};
    }
    ssize_t got = count ? process_vm_readv(memory->pid, ours, count, theirs, count, 0) : 0;
    if (got < 0 && errno == ESRCH) {
        pid_t other = stand_in_find(memory->pid);
        got = other ? process_vm_readv(other, ours, count, theirs, count, 0) : 0;
    }
    if (got < 0 && (errno == EPERM || errno == EACCES || errno == ENOSYS))
        memory->denied = true;
    return got < 0 ? 0 : got;
}

static size_t read_process(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    return transfer(memory, &(struct memory_piece){address, bytes, size}, 1);
}

static size_t gather_process(struct memory *memory, const struct memory_piece *pieces, size_t count)
{
    count = MIN(count, MEMORY_PIECE_LIMIT);
    size_t whole = 0;
    for (size_t left = transfer(memory, pieces, count);
         whole < count && pieces[whole].size <= left;)
        left -= pieces[whole++].size;
    return whole;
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
    return (struct memory){.read = read_process, .gather = gather_process, .pid = pid};
}

struct memory memory_none(void)
{
    return (struct memory){.read = read_nothing};
}
