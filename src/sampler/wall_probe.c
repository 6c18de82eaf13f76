#include "sampler/wall_probe.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "sampler/system_call.h"
#include "target/memory.h"

#define LINE_BYTES 256
#define STATUS_BYTES (8 * KIB)

struct wall_probe wall_probe_new(pid_t pid, pid_t tid)
{
    return (struct wall_probe){pid, tid, .call_file = -1, .schedule_file = -1, .status_file = -1};
}

static int open_entry(const struct wall_probe *probe, const char *name)
{
    char path[LINE_BYTES];
    snprintf(path, sizeof path, "/proc/%d/task/%d/%s", probe->pid, probe->tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* 0 or an errno. */
static int read_entry(const struct wall_probe *probe, const char *name, int *file, char *text,
                      size_t room)
{
    text[0] = '\0';
    if (*file < 0)
        *file = open_entry(probe, name);
    ssize_t size = *file < 0 ? -1 : pread(*file, text, room - 1, 0);
    if (size < 0)
        return errno;
    text[size] = '\0';
    return 0;
}

static unsigned find_word_size(const struct wall_probe *probe, const struct system_call *call)
{
    if (call->sp > UINT32_MAX || call->pc > UINT32_MAX)
        return sizeof(uint64_t);
    AUTO_CLOSE int program = open_entry(probe, "exe");
    uint8_t class = ELFCLASS32;
    if (program >= 0)
        file_read_at(program, EI_CLASS, &class, sizeof class);
    return class == ELFCLASS64 ? sizeof(uint64_t) : sizeof(uint32_t);
}

/* A sleep that a stop has interrupted, perhaps the sampler's own, goes on under another number. */
static const char *name_call(struct wall_probe *probe, const struct system_call *call)
{
    const char *name = system_call_name(call->number, probe->word_size);
    if (!name)
        return NULL;
    if (strcmp(name, "restart_syscall") == 0)
        return call->pc == probe->call_pc && call->sp == probe->call_sp ? probe->call : name;
    probe->call = name;
    probe->call_pc = call->pc;
    probe->call_sp = call->sp;
    return name;
}

enum wall_finding wall_probe_snapshot(struct wall_probe *probe, size_t stack_size,
                                      struct buffer *spare, struct wall_snapshot **snapshot)
{
    uint64_t start_time = clock_now();
    char line[LINE_BYTES];
    int number = read_entry(probe, "syscall", &probe->call_file, line, sizeof line);
    if (number == EACCES || number == EPERM)
        return WALL_FOUND_DENIED;
    struct system_call call;
    if (!system_call_parse(line, &call))
        return strcmp(line, "running\n") == 0 ? WALL_FOUND_ACTIVE : WALL_FOUND_NOTHING;
    if (!probe->word_size)
        probe->word_size = find_word_size(probe, &call);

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
        .word_size = probe->word_size,
        .is_in_call = call.number >= 0,
        .call = name_call(probe, &call),
        .registers = system_call_registers(&call, probe->word_size),
        .stack_size = size,
    };
    memcpy((*snapshot)->stack, stack, size);
    return WALL_FOUND_BLOCKED;
}

void wall_probe_capture(const struct wall_probe *probe, struct capture_table *captures,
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

bool wall_probe_schedule(struct wall_probe *probe, struct wall_schedule *schedule)
{
    char line[LINE_BYTES];
    if (read_entry(probe, "schedstat", &probe->schedule_file, line, sizeof line))
        return false;
    char *at;
    schedule->running = strtoull(line, &at, 10);
    schedule->runnable = strtoull(at, &at, 10);
    schedule->turns = strtoull(at, &at, 10);
    return *at == '\n';
}

static bool find_count(const char *status, const char *label, uint64_t *count)
{
    const char *line = strstr(status, label);
    if (line)
        *count = strtoull(line + strlen(label), NULL, 10);
    return line;
}

bool wall_probe_departures(struct wall_probe *probe, struct wall_departures *departures)
{
    char status[STATUS_BYTES];
    return !read_entry(probe, "status", &probe->status_file, status, sizeof status) &&
           find_count(status, "\nvoluntary_ctxt_switches:", &departures->blocked) &&
           find_count(status, "\nnonvoluntary_ctxt_switches:", &departures->preempted);
}

void wall_probe_rest(struct wall_probe *probe)
{
    close_descriptor_at(&probe->call_file);
    close_descriptor_at(&probe->schedule_file);
    close_descriptor_at(&probe->status_file);
}
