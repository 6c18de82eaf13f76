#include "runtime/node/signal_watchers.h"

#include "base/file.h"

#define LIBUV_EXPORT "uv_signal_start"
#define UV_SIGNAL 16
#define VARIABLE_BYTES_LIMIT (16 * MIB)
#define TREE_DEPTH_LIMIT 64
#define PAGE_BYTES 4096
#define USER_ADDRESS_BITS 47

/* uv_signal_t, on x86-64. */
struct watcher {
    uint64_t data;
    uint64_t loop;
    uint32_t type;
    uint64_t of_any_handle[9];
    uint64_t callback;
    int32_t number; /* 0 once it is stopped */
    uint64_t lower;
    uint64_t higher;
};

static bool read_watcher(struct process *process, uint64_t address, struct watcher *watcher)
{
    return address >= PAGE_BYTES && address >> USER_ADDRESS_BITS == 0 &&
           address % sizeof(uint64_t) == 0 &&
           memory_read(&process->memory, address, watcher, sizeof *watcher) &&
           watcher->type == UV_SIGNAL && process_locate(process, watcher->callback).mapping;
}

static bool tree_has(struct process *process, uint64_t root, int number)
{
    struct watcher watcher;
    for (int depth = 0; depth < TREE_DEPTH_LIMIT && read_watcher(process, root, &watcher);
         depth++) {
        if (watcher.number == number)
            return true;
        root = number < watcher.number ? watcher.lower : watcher.higher;
    }
    return false;
}

/* The root has no symbol, so each of the library's variables is tried. */
static bool library_has(struct process *process, const struct mapping *mapping, int number)
{
    struct binary *binary = mapping->image->binary;
    struct symbol found;
    if (!binary || !binary_find_export(binary, LIBUV_EXPORT, &found) ||
        found.address + mapping->bias - mapping->start >= mapping->end - mapping->start ||
        !binary_find_zeroed_data(binary, &found) || found.size > VARIABLE_BYTES_LIMIT)
        return false;
    AUTO_FREE uint64_t *words = allocate(found.size);
    size_t size =
        process->memory.read(&process->memory, found.address + mapping->bias, words, found.size);
    for (size_t i = 0; i < size / sizeof *words; i++) {
        if (tree_has(process, words[i], number))
            return true;
    }
    return false;
}

bool signal_is_watched(struct process *process, int number)
{
    range_map_each (range, &process->mappings) {
        if (library_has(process, range->value, number))
            return true;
    }
    return false;
}
