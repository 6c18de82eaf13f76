/* A made-up CPython, for the tests of its reader and for its fuzzer. */
#pragma once

#include <string.h>

#include "fake_memory.h"
#include "runtime/python/reader.h"
#include "runtime/python/snapshot.h"

#define BASE UINT64_C(0x10000)
#define MEMORY_SIZE ((size_t)4 * PAGES_SIZE)
#define STACK (BASE + MEMORY_SIZE - PAGES_SIZE)
#define TEXT UINT64_C(0x900000)
#define PID 7
#define SLOT 128
#define INSTRUCTIONS 8
#define OWNED_BY_EVALUATOR 3

/* Of no real version, so that nothing can work by a constant of its own. */
static const struct layout base_layout = {
    .interpreter_threads = 8,
    .thread_current = 8,
    .thread_chunk = 16,
    .cframe_previous = 8,
    .frame_previous = 8,
    .frame_instruction = 16,
    .frame_owner = 24,
    .code_first_line = 24,
    .code_version = 28,
    .code_file = 32,
    .code_name = 40,
    .code_lines = 48,
    .code_bytecode = 56,
    .object_type = 8,
    .object_size = 16,
    .bytes_data = 24,
    .string_state = 24,
    .string_kind_shift = 2,
    .string_ascii_data = 32,
    .string_other_data = 48,
};

/* One thread, in which `outer` has called `middle`, and that has called `inner` through C. */
struct fake {
    struct memory memory;
    uint8_t bytes[MEMORY_SIZE];
    uint64_t used;
    size_t reads;
    pid_t pid;
    uint64_t types[OBJECT_KINDS];
    uint64_t state;
    uint64_t inner_frame;
    uint64_t inner_code;
    struct reader *reader;
    struct snapshot snapshot;
};

static inline size_t read_fake(struct memory *memory, uint64_t address, void *bytes, size_t size)
{
    struct fake *fake = (struct fake *)memory;
    fake->reads++;
    return fake_memory_copy(cursor_over(fake->bytes, MEMORY_SIZE), address - BASE, bytes, size);
}

static inline void put(struct fake *fake, uint64_t address, uint64_t word)
{
    memcpy(fake->bytes + (address - BASE), &word, sizeof word);
}

static inline uint64_t get(const struct fake *fake, uint64_t address)
{
    return word_at(fake->bytes, address - BASE);
}

static inline uint64_t add_slot(struct fake *fake)
{
    return BASE + (fake->used += SLOT);
}

static inline uint64_t add_object(struct fake *fake, enum object_kind kind, uint64_t size)
{
    uint64_t object = add_slot(fake);
    put(fake, object + base_layout.object_type, fake->types[kind]);
    put(fake, object + base_layout.object_size, size);
    return object;
}

static inline uint64_t add_string(struct fake *fake, const char *text)
{
    static const uint64_t compact_ascii = 0x64;
    uint64_t string = add_object(fake, OBJECT_STRING, strlen(text));
    put(fake, string + base_layout.string_state, compact_ascii);
    memcpy(fake->bytes + (string - BASE) + base_layout.string_ascii_data, text, strlen(text) + 1);
    return string;
}

/* Two instructions each: on its first line, two further on, without a line, and one back. */
static inline uint64_t add_code(struct fake *fake, const char *name, uint32_t line)
{
    static const uint8_t table[] = {0x81, 0, 0xe1, 0, 0, 0xf9, 0xe9, 3};
    uint64_t lines = add_object(fake, OBJECT_BYTES, sizeof table);
    put(fake, lines + base_layout.bytes_data, word_at(table, 0));
    uint64_t code = add_object(fake, OBJECT_CODE, INSTRUCTIONS);
    put(fake, code + base_layout.code_lines, lines);
    put(fake, code + base_layout.code_name, add_string(fake, name));
    put(fake, code + base_layout.code_file, add_string(fake, "a.py"));
    put(fake, code + base_layout.code_first_line, line);
    return code;
}

static inline uint64_t add_frame(struct fake *fake, uint64_t code, uint32_t offset,
                                 uint64_t previous)
{
    uint64_t frame = add_slot(fake);
    put(fake, frame, code);
    put(fake, frame + base_layout.frame_instruction, code + base_layout.code_bytecode + offset);
    put(fake, frame + base_layout.frame_previous, previous);
    return frame;
}

static inline uint64_t put_entry(struct fake *fake, uint64_t frame, uint64_t previous)
{
    put(fake, frame + base_layout.frame_owner, OWNED_BY_EVALUATOR);
    put(fake, frame + base_layout.frame_previous, previous);
    return frame;
}

static inline uint64_t put_cframe(struct fake *fake, uint64_t cframe, uint64_t frame,
                                  uint64_t previous)
{
    put(fake, cframe, frame);
    put(fake, cframe + base_layout.cframe_previous, previous);
    return cframe;
}

static inline struct fake *fake_new(bool has_cframes)
{
    static const char *const type_names[] = {"code", "str", "bytes"};
    struct fake *fake = allocate_zeroed(1, sizeof *fake);
    fake->pid = PID;
    fake->memory.read = read_fake;
    for (size_t kind = 0; kind < OBJECT_KINDS; kind++) {
        fake->types[kind] = add_slot(fake);
        put(fake, fake->types[kind],
            add_string(fake, type_names[kind]) + base_layout.string_ascii_data);
    }
    uint64_t frame =
        add_frame(fake, add_code(fake, "outer", 10), 4, put_entry(fake, STACK + 512, 0));
    frame = add_frame(fake, add_code(fake, "middle", 20), 8, frame);
    uint64_t cframe = put_cframe(fake, STACK + 640, frame, add_slot(fake));
    fake->inner_code = add_code(fake, "inner", 30);
    fake->inner_frame = add_frame(fake, fake->inner_code, 12, put_entry(fake, STACK + 128, frame));
    cframe = put_cframe(fake, STACK + 256, fake->inner_frame, cframe);

    uint64_t interpreter = add_slot(fake);
    uint64_t idle_state = add_slot(fake);
    fake->state = add_slot(fake);
    put(fake, BASE, interpreter);
    put(fake, interpreter + base_layout.interpreter_threads, idle_state);
    put(fake, idle_state, fake->state);
    put(fake, fake->state + base_layout.thread_current, has_cframes ? cframe : fake->inner_frame);
    put(fake, STACK, TEXT);
    struct layout layout = base_layout;
    layout.has_cframes = has_cframes;
    fake->reader = reader_new(&layout, PID, BASE, TEXT, TEXT + 1);
    return fake;
}

static inline void fake_free(struct fake **fake)
{
    reader_free((*fake)->reader);
    snapshot_free(&(*fake)->snapshot);
    free(*fake);
}

static inline void capture(struct fake *fake)
{
    struct registers registers = {0};
    registers_set(&registers, X86_SP, STACK);
    struct still_thread thread = {
        fake->pid, 1, &registers, fake->bytes + (STACK - BASE), PAGES_SIZE, &fake->memory};
    CLEANUP(buffer_free) struct buffer bytes = {0};
    fake->reads = 0;
    reader_capture(fake->reader, &thread, &bytes);
    snapshot_load(&fake->snapshot, bytes.bytes, bytes.size, 1);
}
