#include "runtime/luajit/states.h"

#include <string.h>

#include "base/file.h"
#include "runtime/luajit/prototype.h"

#define WORD sizeof(uint64_t)
#define TYPE_THREAD 6
#define THREAD_BYTES_LIMIT 160
#define BLOCK_BYTES (8 * KIB)
#define PAGE_BYTES UINT64_C(4096)
#define STATE_LIMIT 256
#define CACHE_LIMIT 65536
#define TRACE_LIMIT 65536
#define PROOF_TRACES 8

struct thread_head {
    uint8_t object[2 * WORD];
    uint64_t global;
};

struct trace_table {
    uint64_t address;
    uint32_t first_free;
    uint32_t size;
};

static void remember(struct map *cache, uint64_t key)
{
    if (cache->count >= CACHE_LIMIT)
        map_free(cache);
    map_put(cache, key, 1);
}

static bool is_known(const struct lua_states *states, uint64_t global)
{
    vector_each (state, &states->all) {
        if (state->global == global)
            return true;
    }
    return false;
}

/* The block starts with the main thread, which points at the global state just behind it. */
static uint64_t find_global(struct memory *memory, uint64_t dispatch)
{
    uint8_t bytes[BLOCK_BYTES];
    size_t size = sizeof bytes;
    while (size && !memory_read(memory, dispatch - size, bytes, size))
        size -= MIN(size, PAGE_BYTES - (dispatch - size) % PAGE_BYTES);
    uint64_t start = dispatch - size;
    for (size_t end = size; end >= sizeof(struct thread_head); end -= WORD) {
        struct thread_head head;
        memcpy(&head, bytes + end - sizeof head, sizeof head);
        if (head.object[LUA_TYPE_OFFSET] == TYPE_THREAD &&
            head.global - (start + end) < THREAD_BYTES_LIMIT)
            return head.global;
    }
    return 0;
}

bool lua_states_discover(struct lua_states *states, struct process *process, uint64_t dispatch)
{
    if (dispatch % WORD || dispatch < BLOCK_BYTES || map_get(&states->tried, dispatch) ||
        states->all.count == STATE_LIMIT)
        return false;
    remember(&states->tried, dispatch);
    uint64_t global = find_global(&process->memory, dispatch);
    if (!global || is_known(states, global))
        return false;
    vector_push(&states->all, (struct lua_state){.global = global, .read_at = process->exec_time});
    return true;
}

bool lua_states_have_thread(struct lua_states *states, struct memory *memory, uint64_t address)
{
    if (map_get(&states->threads, address))
        return true;
    struct thread_head head;
    if (!address || address % WORD || !memory_read(memory, address, &head, sizeof head) ||
        head.object[LUA_TYPE_OFFSET] != TYPE_THREAD || !is_known(states, head.global))
        return false;
    remember(&states->threads, address);
    return true;
}

static bool is_plausible(const struct trace_table *table)
{
    return table->address && table->address % WORD == 0 && table->size >= PROOF_TRACES &&
           table->size <= TRACE_LIMIT && table->first_free <= table->size;
}

/* Whether one of its first traces, or of its newest, bears the number of its slot. */
static bool is_table(struct memory *memory, const struct trace_table *table)
{
    for (uint32_t i = 0; is_plausible(table) && i < 2 * PROOF_TRACES; i++) {
        uint32_t number = i < PROOF_TRACES ? i : table->first_free - (i - PROOF_TRACES);
        uint64_t address;
        struct lua_trace trace;
        if (number < table->size &&
            memory_read(memory, table->address + number * WORD, &address, sizeof address) &&
            address && lua_trace_read(memory, address, number, &trace))
            return true;
    }
    return false;
}

static uint32_t find_table(struct memory *memory, uint64_t global)
{
    uint8_t bytes[BLOCK_BYTES / 2];
    size_t size = memory->read(memory, global, bytes, sizeof bytes);
    struct trace_table table;
    for (uint32_t offset = WORD; offset + sizeof table <= size; offset += WORD) {
        memcpy(&table, bytes + offset, sizeof table);
        if (is_table(memory, &table))
            return offset;
    }
    return 0;
}

static int compare_sizes(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void add_spill_size(struct lua_states *states, uint32_t size)
{
    vector_each (known, &states->spill_sizes) {
        if (*known == size)
            return;
    }
    vector_push(&states->spill_sizes, size);
    vector_sort(&states->spill_sizes, compare_sizes);
}

/* One look at one state's table. */
struct reading {
    struct process *process;
    struct lua_state *state;
    VECTOR(uint64_t) slots;
    VECTOR(struct lua_trace) gone;
    VECTOR(struct code *) fresh;
    size_t survivors;
};

static bool read_slots(struct reading *reading, uint32_t table_offset)
{
    struct memory *memory = &reading->process->memory;
    uint64_t global = reading->state->global;
    struct trace_table table;
    if (!memory_read(memory, global + table_offset, &table, sizeof table) || !is_plausible(&table))
        return false;
    vector_resize(&reading->slots, MAX(table.size, reading->state->traces.count));
    vector_resize(&reading->state->traces, reading->slots.count);
    if (!memory_read(memory, table.address, reading->slots.items, table.size * WORD))
        return false;
    /* The trace that is being made lies within the block. */
    vector_each (slot, &reading->slots) {
        if (*slot - global < BLOCK_BYTES / 2)
            *slot = 0;
    }
    return true;
}

static bool is_unchanged(const struct reading *reading, uint32_t number)
{
    const struct lua_trace *known = &reading->state->traces.items[number];
    struct lua_trace now;
    return reading->slots.items[number] == known->address &&
           lua_trace_read(&reading->process->memory, known->address, number, &now) &&
           memcmp(&now, known, sizeof now) == 0;
}

/* A new trace may have an old one's number and address, so the last is always read again. */
static bool has_lost_traces(const struct reading *reading)
{
    uint32_t last = 0;
    for (uint32_t number = 1; number < reading->slots.count; number++) {
        uint64_t known = reading->state->traces.items[number].address;
        if (known && known != reading->slots.items[number])
            return true;
        last = known ? number : last;
    }
    return last && !is_unchanged(reading, last);
}

static void compare_slots(struct lua_states *states, struct reading *reading)
{
    struct memory *memory = &reading->process->memory;
    bool checks_all = has_lost_traces(reading);
    for (uint32_t number = 1; number < reading->slots.count; number++) {
        struct lua_trace *known = &reading->state->traces.items[number];
        if (known->address && (!checks_all || is_unchanged(reading, number))) {
            reading->survivors++;
            continue;
        }
        if (known->address)
            vector_push(&reading->gone, *known);
        uint64_t address = reading->slots.items[number];
        struct code *code = address && lua_trace_read(memory, address, number, known)
                                ? lua_trace_code(memory, known)
                                : NULL;
        if (code) {
            vector_push(&reading->fresh, code);
            add_spill_size(states, known->spill_bytes);
        } else {
            *known = (struct lua_trace){0};
        }
    }
}

/* The memory of traces is reused only after all of them were flushed. */
static bool has_reused_memory(const struct reading *reading)
{
    vector_each (code, &reading->fresh) {
        const struct range *old = range_map_next(&reading->process->code, (*code)->address);
        if (old && old->start < (*code)->address + (*code)->size)
            return true;
    }
    return reading->fresh.count && reading->gone.count && !reading->survivors;
}

/* Nothing tells when a flush happened, so the samples between two readings then get no name. */
static void tell(const struct reading *reading, uint64_t now, const struct code_sink *sink)
{
    bool is_in_doubt = has_reused_memory(reading);
    uint64_t since = reading->state->read_at;
    vector_each (trace, &reading->gone)
        sink->take(sink->context, &(struct code_event){.kind = CODE_UNLOADED,
                                                       .time = is_in_doubt ? since : now,
                                                       .address = trace->code,
                                                       .size = trace->code_size});
    vector_each (code, &reading->fresh)
        sink->take(sink->context, &(struct code_event){.kind = CODE_LOADED,
                                                       .time = is_in_doubt ? now : since,
                                                       .code = *code,
                                                       .address = (*code)->address,
                                                       .size = (*code)->size});
}

void lua_states_poll(struct lua_states *states, struct process *process, uint64_t now,
                     const struct code_sink *sink)
{
    vector_each (state, &states->all) {
        if (!states->table_offset)
            states->table_offset = find_table(&process->memory, state->global);
        struct reading reading = {.process = process, .state = state};
        if (states->table_offset && read_slots(&reading, states->table_offset)) {
            compare_slots(states, &reading);
            tell(&reading, now, sink);
            state->read_at = now;
        }
        vector_free(&reading.slots);
        vector_free(&reading.gone);
        vector_free(&reading.fresh);
    }
}

void lua_states_free(struct lua_states *states)
{
    vector_each (state, &states->all)
        vector_free(&state->traces);
    vector_free(&states->all);
    vector_free(&states->spill_sizes);
    map_free(&states->tried);
    map_free(&states->threads);
}
