/* A made-up JVM whose every field is one word, for the tests of its caches and for its fuzzer. */
#pragma once

#include <string.h>

#include "fake_memory.h"
#include "runtime/hotspot/callers.h"
#include "runtime/hotspot/code_cache.h"
#include "runtime/hotspot/interpreter.h"
#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/stub_names.h"
#include "runtime/hotspot/stubs.h"
#include "runtime/hotspot/turnover.h"

/* Where things stand in its memory. */
enum {
    HEAP_POINTER = 0x100,
    COLLECTIONS = 0x200,
    MAY_HOTSWAP = 0x300,
    COUNTERS = 0x400,
    METHOD = 0x1000,
    OTHER_METHOD = 0x1100,
    POOL = 0x2000,
    CLASS = 0x3000,
    OTHER_CLASS = 0x3100,
    SYMBOLS = 0x4000,
    SEGMENT_MAP = 0x5000,
    CODE = 0x6000,
    MEMORY_BYTES = 0x8000,
    SLOT = 0x80, /* the size of a segment, and of the room for a symbol */
};

/* The words of a block of code, of a method and of a pool. */
enum {
    USED,
    NAME,
    SIZE,
    CODE_START,
    CODE_END,
    ENTRY,
    OWNER
};
enum {
    FIXED_PART,
    CONSTANTS,
    NAME_INDEX,
    SIGNATURE_INDEX
};
enum {
    HOLDER,
    LENGTH,
    ENTRIES
};

struct fake {
    struct process process;
    struct runtime_host host;
    struct jvm jvm;
    uint8_t bytes[MEMORY_BYTES];
};

static inline size_t read_fake(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    const struct fake *fake = (const void *)((char *)memory - offsetof(struct process, memory));
    return fake_memory_copy(cursor_over(fake->bytes, MEMORY_BYTES), address, bytes, size);
}

static inline void put(struct fake *fake, uint64_t base, size_t word, uint64_t value)
{
    memcpy(fake->bytes + base + word * WORD, &value, WORD);
}

#define PUT_WORDS(fake, address, ...) \
    memcpy((fake)->bytes + (address), (uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}))

static inline uint64_t put_symbol(struct fake *fake, uint64_t number, const char *text)
{
    uint64_t symbol = SYMBOLS + number * SLOT;
    put(fake, symbol, 0, strlen(text));
    memcpy(fake->bytes + symbol + WORD, text, strlen(text) + 1);
    return symbol;
}

static inline void put_method(struct fake *fake, uint64_t method, uint64_t index, const char *name)
{
    put(fake, method, FIXED_PART, method);
    put(fake, method, CONSTANTS, POOL);
    put(fake, method, NAME_INDEX, index);
    put(fake, method, SIGNATURE_INDEX, 1);
    put(fake, POOL, ENTRIES + index, put_symbol(fake, index, name));
}

static inline void put_class(struct fake *fake, uint64_t class, const char *name)
{
    put(fake, class, 0, put_symbol(fake, 0, name));
    put(fake, POOL, HOLDER, class);
}

/* It is two segments long, with its code in the first. */
static inline void put_block(struct fake *fake, uint64_t block, const char *name, uint64_t method)
{
    const uint64_t name_symbol = 4;
    put(fake, block, USED, 1);
    put(fake, block, NAME, put_symbol(fake, name_symbol, name) + WORD);
    put(fake, block, SIZE, UINT64_C(2) * SLOT);
    put(fake, block, CODE_START, block + SLOT / 2);
    put(fake, block, CODE_END, block + SLOT);
    put(fake, block, ENTRY, block + SLOT / 2);
    put(fake, block, OWNER, method);
}

static inline struct vm_field word(uint64_t index)
{
    return (struct vm_field){.offset = index * WORD, .width = WORD, .present = true};
}

static inline struct layout fake_layout(void)
{
    return (struct layout){
        .version = 21,
        .collected_heap = word(HEAP_POINTER / WORD),
        .total_collections = word(0),
        .may_hotswap = word(MAY_HOTSWAP / WORD),
        .block_used = word(USED),
        .blob_name = word(NAME),
        .blob_size = word(SIZE),
        .blob_code_begin = word(CODE_START),
        .blob_code_end = word(CODE_END),
        .osr_entry = word(ENTRY),
        .method = word(OWNER),
        .const_method = word(FIXED_PART),
        .constants = word(CONSTANTS),
        .name_index = word(NAME_INDEX),
        .signature_index = word(SIGNATURE_INDEX),
        .pool_holder = word(HOLDER),
        .pool_length = word(LENGTH),
        .pool_bytes = ENTRIES * WORD,
        .class_name = word(0),
        .symbol_length = word(0),
        .symbol_body = word(1),
    };
}

static inline void drop_event(void *context, const struct code_event *event)
{
    (void)context;
    code_release(event->code);
}

static inline int open_fake(void **state)
{
    struct fake *fake = *state = allocate_zeroed(1, sizeof *fake);
    fake->process.memory.read = read_fake;
    fake->host = (struct runtime_host){.process = &fake->process, .code.take = drop_event};
    fake->jvm = (struct jvm){.host = &fake->host,
                             .layout = fake_layout(),
                             .methods = methods_new(),
                             .code_cache = code_cache_new(),
                             .interpreter = interpreter_new(),
                             .stub_names = stub_names_new()};
    remote_init(&fake->jvm.remote, &fake->process.memory);
    fake->jvm.code_cache->heaps[fake->jvm.code_cache->heap_count++] =
        (struct code_heap){0, CODE, MEMORY_BYTES, SEGMENT_MAP, __builtin_ctz(SLOT)};
    put(fake, HEAP_POINTER, 0, COLLECTIONS);
    put(fake, POOL, LENGTH, 4);
    put(fake, POOL, ENTRIES + 1, put_symbol(fake, 1, "()V"));
    put_class(fake, CLASS, "Old");
    put_method(fake, METHOD, 2, "first");
    put_method(fake, OTHER_METHOD, 3, "second");
    return 0;
}

static inline int close_fake(void **state)
{
    struct jvm *jvm = &((struct fake *)*state)->jvm;
    stub_names_free(jvm->stub_names);
    interpreter_free(jvm->interpreter);
    code_cache_free(jvm->code_cache);
    methods_free(jvm->methods);
    perf_data_free(&jvm->counters);
    remote_free(&jvm->remote);
    free(*state);
    return 0;
}

static inline void collect(struct fake *fake)
{
    put(fake, COLLECTIONS, 0, fake->jvm.turnover.collections + 1);
    turnover_poll(&fake->jvm);
}

/* Gives the JVM its performance counters, as far as they tell of classes and of a collector. */
static inline void put_counters(struct fake *fake, uint64_t loaded, uint64_t unloaded,
                                uint64_t phases)
{
    struct entry {
        uint32_t length, name_at, room, type, value_at;
        char name[36];
        uint64_t value;
    };
    const struct {
        uint32_t magic, version, used, overflow, time[2], first_entry, entry_count;
        struct entry entries[3];
    } counters = {
        0xc0c0feca,
        0x201,
        sizeof counters,
        0,
        {0},
        32,
        3,
        {{64, 20, 0, 'J', 56, "java.cls.loadedClasses", loaded},
         {64, 20, 0, 'J', 56, "java.cls.unloadedClasses", unloaded},
         {64, 20, 0, 'J', 56, "sun.gc.collector.1.invocations", phases}},
    };
    memcpy(fake->bytes + COUNTERS, &counters, sizeof counters);
    fake->jvm.counters.address = COUNTERS;
}

static inline void count_classes(struct fake *fake, uint64_t loaded, uint64_t unloaded)
{
    put_counters(fake, loaded, unloaded, 0);
}
