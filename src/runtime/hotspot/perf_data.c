#include "runtime/hotspot/perf_data.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"
#include "target/procfs.h"
#include "target/task_rights.h"

/* The largest value of -XX:PerfDataMemorySize. */
#define SIZE_LIMIT (2 * MIB)

/* The format is public, and has been version 2 since before JDK 8. */
#define MAGIC 0xc0c0feca
#define MAJOR_VERSION 2

struct prologue {
    uint32_t magic;
    uint8_t byte_order, major_version, minor_version, accessible;
    uint32_t used;
    uint32_t overflow;
    uint64_t change_time;
    uint32_t first_entry;
    uint32_t entry_count;
};

struct file_search {
    struct perf_data *data;
    pid_t pid;
};

static void open_if_counters(void *context, const struct raw_mapping *mapping, const char *rights)
{
    (void)rights;
    const struct file_search *search = context;
    AUTO_CLOSE int root = -1;
    if (mapping->start != search->data->address || !mapping->inode || mapping->offset ||
        !procfs_open_root(search->pid, &root))
        return;
    struct stat status;
    int file = file_open_regular(root, mapping->path, O_NOFOLLOW);
    if (file < 0)
        return;
    struct task_rights owner;
    if (fstat(file, &status) != 0 || status.st_ino != mapping->inode ||
        !task_rights_read(search->pid, &owner) || status.st_uid != owner.file_uid) {
        close(file);
        return;
    }
    search->data->file = file;
    search->data->has_file = true;
}

void perf_data_find(struct perf_data *data, const struct vm_tables *tables, struct remote *remote)
{
    data->address = vm_field_read(remote, 0, vm_tables_field(tables, "PerfMemory::_start"));
    struct file_search search = {data, remote->memory->pid};
    if (data->address)
        procfs_all_mappings(search.pid, open_if_counters, &search);
}

static bool read_start(const struct perf_data *data, struct memory *memory, void *bytes,
                       size_t size)
{
    return data->has_file ? file_read_at(data->file, 0, bytes, size) == size
                          : memory_read(memory, data->address, bytes, size);
}

/* False at the end, and at an entry that is half made: the JVM writes its last field last. */
static bool list_entry(struct perf_data *data)
{
    struct cursor in = cursor_over(data->copy.bytes, data->copy.size);
    cursor_skip(&in, data->listed_to);
    struct cursor entry = in;
    uint32_t length = cursor_u32(&in);
    uint32_t name_at = cursor_u32(&in);
    cursor_skip(&in, 2 * sizeof(uint32_t)); /* a text's room; the type, units and the like */
    uint32_t value_at = cursor_u32(&in);
    entry = cursor_take(&entry, length);
    cursor_skip(&entry, name_at);
    const char *name = cursor_text(&entry);
    if (in.failed || entry.failed || value_at <= name_at || value_at >= length)
        return false;
    if (interner_add_text(&data->names, name) > data->counters.count)
        vector_push(&data->counters,
                    (struct perf_counter){data->listed_to + value_at, length - value_at});
    data->listed_to += length;
    return true;
}

bool perf_data_refresh(struct perf_data *data, struct memory *memory)
{
    struct buffer *copy = &data->copy;
    struct prologue prologue;
    size_t size = MAX(copy->size, sizeof prologue);
    do {
        /* Beside the copy, which a read that breaks off must not spoil. */
        struct buffer *spare = &data->spare;
        spare->size = 0;
        uint8_t *bytes = buffer_room(spare, size);
        if (!data->address || !read_start(data, memory, bytes, size))
            return false;
        memcpy(&prologue, bytes, sizeof prologue);
        if (prologue.magic != MAGIC || prologue.major_version != MAJOR_VERSION ||
            prologue.used > SIZE_LIMIT)
            return false;
        struct buffer old = *copy;
        *copy = *spare;
        *spare = old;
        copy->size = size;
        size = prologue.used;
    } while (size > copy->size);
    if (!data->listed_to)
        data->listed_to = prologue.first_entry;
    while (list_entry(data))
        continue;
    return true;
}

static struct cursor find_value(const struct perf_data *data, const char *name)
{
    uint32_t number = interner_find(&data->names, name, strlen(name));
    if (!number)
        return (struct cursor){.failed = true};
    const struct perf_counter *counter = &data->counters.items[number - 1];
    return cursor_over(data->copy.bytes + counter->offset, counter->size);
}

bool perf_data_has(const struct perf_data *data, const char *name)
{
    return !find_value(data, name).failed;
}

uint64_t perf_data_number(const struct perf_data *data, const char *name)
{
    struct cursor in = find_value(data, name);
    return cursor_u64(&in);
}

const char *perf_data_text(const struct perf_data *data, const char *name)
{
    struct cursor in = find_value(data, name);
    return in.left && memchr(in.at, 0, in.left) ? (const char *)in.at : "";
}

const char *perf_data_method(const struct perf_data *data)
{
    return data->has_file
               ? "the JVM's counters"
               : "the JVM's counters, which have no file, so its last moments are missing";
}

void perf_data_free(struct perf_data *data)
{
    if (data->has_file)
        close(data->file);
    buffer_free(&data->copy);
    buffer_free(&data->spare);
    interner_free(&data->names);
    vector_free(&data->counters);
}
