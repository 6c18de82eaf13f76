#include "target/process.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "target/procfs.h"
#include "target/task_rights.h"

#define FETCH_LIMIT (4 * MIB)

void process_init(struct process *process, pid_t pid, const struct process *earlier)
{
    *process = (struct process){
        .pid = pid,
        .inner_pid = earlier && earlier->pid == pid ? earlier->inner_pid : pid,
        .uid = earlier ? earlier->uid : geteuid(),
        .first_user = earlier ? earlier->first_user : 0,
        .root = earlier && earlier->root >= 0 ? fcntl(earlier->root, F_DUPFD_CLOEXEC, 0) : -1,
        .word_size = earlier ? earlier->word_size : sizeof(void *),
        .memory = memory_of_process(pid),
    };
    process_refresh(process);
}

void process_init_past(struct process *process, pid_t pid)
{
    *process = (struct process){.pid = pid,
                                .inner_pid = pid,
                                .root = -1,
                                .word_size = sizeof(void *),
                                .memory = memory_none()};
}

void process_refresh(struct process *process)
{
    struct task_rights status;
    if (task_rights_read(process->pid, &status) && status.inner_id > 0) {
        process->inner_pid = status.inner_id;
        process->uid = status.file_uid;
        if (!process->first_user)
            process->first_user = status.uids[0];
    }
    int root;
    if (procfs_open_root(process->pid, &root)) {
        close_descriptor_at(&process->root);
        process->root = root;
    }
}

static const struct mapping *add_mapping(struct process *process, struct mapping mapping)
{
    struct mapping *copy = bytes_copy(&mapping, sizeof mapping);
    range_map_insert(&process->mappings, (struct range){mapping.start, mapping.end, copy});
    return copy;
}

void process_inherit(struct process *child, const struct process *parent)
{
    range_map_each (range, &parent->mappings)
        add_mapping(child, *(const struct mapping *)range->value);
    range_map_each (range, &parent->code) {
        code_retain(range->value);
        range_map_insert(&child->code, *range);
    }
}

const struct mapping *process_map(struct process *process, struct mapping mapping)
{
    struct range taken;
    process->epoch++;
    while (range_map_take(&process->mappings, mapping.start, mapping.end, &taken)) {
        AUTO_FREE struct mapping *old = taken.value;
        if (old->start < mapping.start)
            add_mapping(process,
                        (struct mapping){old->start, mapping.start, old->bias, old->image, 0});
        if (old->end > mapping.end)
            add_mapping(process, (struct mapping){mapping.end, old->end, old->bias, old->image, 0});
    }
    return add_mapping(process, mapping);
}

void process_free(struct process *process)
{
    range_map_each (range, &process->mappings)
        free(range->value);
    range_map_each (range, &process->code)
        code_release(range->value);
    range_map_free(&process->mappings);
    range_map_free(&process->code);
    close_descriptor_at(&process->root);
}

struct place process_locate(const struct process *process, uint64_t address)
{
    const struct range *mapping = range_map_find(&process->mappings, address);
    const struct range *code = range_map_find(&process->code, address);
    return (struct place){
        .address = address,
        .mapping = mapping ? mapping->value : NULL,
        .code = code ? code->value : NULL,
        .offset = code ? address - code->start : 0,
    };
}

bool process_fetch_code(struct process *process, struct code *code, uint64_t address)
{
    if (!code->bytes && !code->bytes_sought && code->size <= FETCH_LIMIT) {
        code->bytes_sought = true;
        uint8_t *bytes = allocate(code->size);
        if (memory_read(&process->memory, address, bytes, code->size))
            code->bytes = bytes;
        else
            free(bytes);
    }
    return code->bytes != NULL;
}

size_t process_read_code(struct process *process, uint64_t address, void *bytes, size_t size)
{
    struct place place = process_locate(process, address);
    if (place.code && place.code->bytes) {
        size = MIN(size, place.code->size - place.offset);
        memcpy(bytes, place.code->bytes + place.offset, size);
        return size;
    }
    if (place.mapping && place.mapping->image->binary)
        return binary_read(place.mapping->image->binary, address - place.mapping->bias, bytes,
                           size);
    return process->memory.read(&process->memory, address, bytes, size);
}
