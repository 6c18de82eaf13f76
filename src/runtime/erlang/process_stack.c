#include "runtime/erlang/process_stack.h"

#include <string.h>

#include "base/cursor.h"
#include "base/file.h"
#include "unwind/instruction.h"
#include "unwind/stack_reader.h"

#define WORD sizeof(uint64_t)
#define PROCESS_WORDS 128
#define SCHEDULER_WORDS 1024
#define ATTEMPT_LIMIT 1000
#define NATIVE_STACK_LIMIT (16 * MIB)
/* Not every call saves the stack pointer, which may have moved either way since the last that did.
 */
#define BYTES_BELOW (4 * KIB)
#define BYTES_ABOVE (44 * KIB)
#define AHEAD_BYTES 64

struct scheduler {
    uint64_t native_top;
    uint64_t running; /* the address of its pointer to the running process; 0 until found */
    unsigned attempts;
};

/* The stack's bytes follow it. */
struct copy_head {
    uint64_t process;
    uint64_t top;
    uint64_t start;
};

void erlang_process_stacks_init(struct erlang_process_stacks *stacks)
{
    *stacks = (struct erlang_process_stacks){0};
    pthread_mutex_init(&stacks->lock, NULL);
}

void erlang_process_stacks_free(struct erlang_process_stacks *stacks)
{
    map_each (entry, &stacks->by_tid)
        free(entry->pointer);
    map_free(&stacks->by_tid);
    pthread_mutex_destroy(&stacks->lock);
}

void erlang_process_stacks_capture(struct erlang_process_stacks *stacks,
                                   const struct still_thread *thread, struct buffer *out)
{
    pthread_mutex_lock(&stacks->lock);
    const struct scheduler *known = map_get_pointer(&stacks->by_tid, thread->tid);
    struct scheduler scheduler = known ? *known : (struct scheduler){0};
    uint32_t top_offset = stacks->top_offset;
    pthread_mutex_unlock(&stacks->lock);

    struct memory *memory = thread->memory;
    struct copy_head head;
    if (!scheduler.running || !top_offset ||
        scheduler.native_top - thread->registers->value[X86_SP] >= NATIVE_STACK_LIMIT ||
        !memory_read(memory, scheduler.running, &head.process, WORD) || !head.process ||
        !memory_read(memory, head.process + top_offset, &head.top, WORD))
        return;
    head.start = head.top - BYTES_BELOW;
    buffer_add(out, &head, sizeof head);
    size_t size = BYTES_BELOW + BYTES_ABOVE;
    out->size += memory->read(memory, head.start, buffer_room(out, size), size);
}

/*
 * A running process points at its scheduler, whose first word is the top of its native stack. 0 if
 * the process has stopped running since.
 */
static uint64_t find_running(struct memory *memory, uint64_t process, uint64_t native_top)
{
    uint64_t fields[PROCESS_WORDS];
    uint64_t scheduler[SCHEDULER_WORDS];
    size_t count = memory->read(memory, process, fields, sizeof fields) / WORD;
    for (size_t i = 0; i < count; i++) {
        if (fields[i] < MIB || fields[i] % WORD ||
            !memory_read(memory, fields[i], scheduler, WORD) || scheduler[0] != native_top)
            continue;
        size_t words = memory->read(memory, fields[i], scheduler, sizeof scheduler) / WORD;
        for (size_t j = 0; j < words; j++) {
            if (scheduler[j] == process)
                return fields[i] + j * WORD;
        }
    }
    return 0;
}

static void learn(struct erlang_process_stacks *stacks, struct walk *walk, uint32_t top_offset)
{
    struct scheduler *known = map_get_pointer(&stacks->by_tid, walk->tid);
    if (known && (known->running || known->attempts == ATTEMPT_LIMIT))
        return;
    uint64_t native_top = walk->registers.value[X86_SP];
    uint64_t running =
        find_running(&walk->process->memory, walk->registers.value[X86_R13], native_top);
    pthread_mutex_lock(&stacks->lock);
    if (!known) {
        known = allocate_zeroed(1, sizeof *known);
        map_put_pointer(&stacks->by_tid, walk->tid, known);
    }
    *known = (struct scheduler){native_top, running, known->attempts + 1};
    stacks->top_offset = top_offset;
    pthread_mutex_unlock(&stacks->lock);
}

enum way_back {
    WAY_UNKNOWN,
    WAY_BY_BP,
    WAY_BY_PROCESS,
};

/* The code after the call goes back by `mov rsp, rbp` or by `mov rsp, [r13 + OFFSET]`. */
static enum way_back find_way_back(struct walk *walk, uint32_t *top_offset)
{
    static const uint8_t load[] = {0x49, 0x8b, 0x65};
    uint8_t bytes[AHEAD_BYTES];
    size_t size =
        process_read_code(walk->process, walk->registers.value[X86_PC], bytes, sizeof bytes);
    struct instruction next;
    for (size_t at = 0; instruction_decode(bytes + at, size - at, WORD, &next); at += next.length) {
        if (next.effect == EFFECT_SP_FROM_BP && !next.amount)
            return WAY_BY_BP;
        if (next.length == sizeof load + 1 && memcmp(bytes + at, load, sizeof load) == 0) {
            *top_offset = bytes[at + sizeof load];
            return WAY_BY_PROCESS;
        }
        if (next.effect != EFFECT_NONE || (next.flow != FLOW_ON && next.flow != FLOW_BRANCH))
            break;
    }
    return WAY_UNKNOWN;
}

bool erlang_process_stacks_enter(struct erlang_process_stacks *stacks, struct walk *walk)
{
    struct registers *registers = &walk->registers;
    uint32_t top_offset = 0;
    enum way_back way =
        registers_has(registers, X86_R13) ? find_way_back(walk, &top_offset) : WAY_UNKNOWN;
    if (way == WAY_BY_PROCESS && !walk->interrupted)
        learn(stacks, walk, top_offset);
    if (way == WAY_UNKNOWN || (way == WAY_BY_BP && !registers_has(registers, X86_BP)))
        return false;

    struct copy_head head = {0};
    struct cursor in = cursor_over(stacks->capture.bytes, stacks->capture.size);
    cursor_copy(&in, &head, sizeof head);
    uint64_t top = way == WAY_BY_BP ? registers->value[X86_BP] : head.top;
    if (in.failed || head.process != registers->value[X86_R13] || top - head.start >= in.left)
        return false;
    stack_reader_add_constant(walk->stack, (struct stack_window){head.start, in.at, in.left});
    registers->value[X86_SP] = top;
    registers->known &= ~(1U << X86_BP);
    return true;
}
