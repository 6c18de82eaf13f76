#include "sampler/wall_snapshot.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "sampler/system_call.h"
#include "target/memory.h"

#define LINE_BYTES 256

static unsigned find_word_size(const struct probe *probe, const struct system_call *call)
{
    if (call->sp > UINT32_MAX || call->pc > UINT32_MAX)
        return sizeof(uint64_t);
    AUTO_FREE char *path = text_format("/proc/%d/task/%d/exe", probe->pid, probe->tid);
    AUTO_CLOSE int program = open(path, O_RDONLY | O_CLOEXEC);
    uint8_t class = ELFCLASS32;
    if (program >= 0)
        file_read_at(program, EI_CLASS, &class, sizeof class);
    return class == ELFCLASS64 ? sizeof(uint64_t) : sizeof(uint32_t);
}

/* A sleep that a stop has interrupted, perhaps the sampler's own, goes on under another number. */
static const char *name_call(struct wall_history *history, const struct system_call *call)
{
    const char *name = system_call_name(call->number, history->word_size);
    if (!name)
        return NULL;
    if (strcmp(name, "restart_syscall") == 0)
        return call->pc == history->call_pc && call->sp == history->call_sp ? history->call : name;
    history->call = name;
    history->call_pc = call->pc;
    history->call_sp = call->sp;
    return name;
}

enum wall_finding wall_snapshot_take(struct probe *probe, struct wall_history *history,
                                     size_t stack_size, struct buffer *spare,
                                     struct wall_snapshot **snapshot)
{
    uint64_t start_time = clock_now();
    char line[LINE_BYTES];
    int number = probe_call(probe, line, sizeof line);
    if (number == EACCES || number == EPERM)
        return WALL_FOUND_DENIED;
    struct system_call call;
    if (!system_call_parse(line, &call))
        return strcmp(line, "running\n") == 0 ? WALL_FOUND_ACTIVE : WALL_FOUND_NOTHING;
    if (!history->word_size)
        history->word_size = find_word_size(probe, &call);

    /* By the thread's own id, since the process's leads nowhere once its first thread has ended. */
    struct memory memory = memory_of_process(probe->tid);
    uint8_t *stack = buffer_room(spare, stack_size);
    size_t size = memory.read(&memory, call.sp, stack, stack_size);
    uint64_t end_time = clock_now();
    if (memory.denied)
        return WALL_FOUND_DENIED;
    *snapshot = allocate(sizeof **snapshot + size);
    **snapshot = (struct wall_snapshot){
        .start_time = start_time,
        .end_time = end_time,
        .word_size = history->word_size,
        .is_in_call = call.number >= 0,
        .call = name_call(history, &call),
        .registers = system_call_registers(&call, history->word_size),
        .stack_size = size,
    };
    memcpy((*snapshot)->stack, stack, size);
    return WALL_FOUND_BLOCKED;
}

void wall_snapshot_capture(const struct probe *probe, struct capture_table *captures,
                           struct buffer *spare, struct wall_snapshot **snapshot)
{
    struct wall_snapshot *taken = *snapshot;
    struct memory memory = memory_of_process(probe->tid);
    struct still_thread still = {probe->pid,   probe->tid,        &taken->registers,
                                 taken->stack, taken->stack_size, &memory};
    struct capture capture = capture_table_read(captures, 0, &still, spare);
    *snapshot = taken = reallocate(taken, 1, sizeof *taken + taken->stack_size + capture.size);
    uint8_t *bytes = taken->stack + taken->stack_size;
    if (capture.size)
        memcpy(bytes, capture.bytes, capture.size);
    taken->capture = (struct capture){capture.owner, bytes, capture.size};
    taken->end_time = clock_now();
}
