#include "runtime/python/reader.h"

#include "base/clock.h"
#include "base/file.h"

#define INSTRUCTION_SIZE 2
#define BYTECODE_LIMIT (64 * MIB)
#define CAPTURE_LIMIT (4 * MIB)
#define SHIM_NAME "__init__"

struct reader *reader_new(const struct layout *layout, pid_t pid, uint64_t runtime,
                          uint64_t text_start, uint64_t text_end)
{
    struct reader *reader = allocate_zeroed(1, sizeof *reader);
    reader->layout = *layout;
    reader->pid = pid;
    reader->text_start = text_start;
    reader->text_size = text_end - text_start;
    reader->chain.layout = reader->objects.layout = &reader->layout;
    reader->chain.runtime = runtime;
    return reader;
}

/* A library's own threads have no state, and would wait for a search of all that there are. */
static bool may_be_in_interpreter(const struct reader *reader, const struct still_thread *thread)
{
    for (size_t at = 0; at + sizeof(uint64_t) <= thread->stack_size; at += sizeof(uint64_t)) {
        if (word_at(thread->stack, at) - reader->text_start < reader->text_size)
            return true;
    }
    return false;
}

/* The index of one of the objects that a code object points to. */
static size_t want_part(struct reader *reader, const uint8_t *code, uint32_t field)
{
    return objects_want(&reader->objects, word_at(code, field),
                        field == reader->layout.code_lines ? OBJECT_BYTES : OBJECT_STRING);
}

static bool may_be_shim(const struct layout *layout, const uint8_t *code)
{
    return word_at(code, layout->code_name) == word_at(code, layout->code_file);
}

static struct code_identity identify(const struct reader *reader, size_t index, const uint8_t *code)
{
    if (!reader->trusts_versions || may_be_shim(&reader->layout, code))
        return (struct code_identity){0};
    return code_identity_of(&reader->layout, reader->objects.all.items[index].address, code);
}

static bool is_recent(const struct reader *reader, size_t index, const uint8_t *code)
{
    struct code_identity identity = identify(reader, index, code);
    return recent_find(&reader->recent, &identity).left;
}

/* Returns how many code objects there are. They come first. */
static size_t fetch_functions(struct reader *reader, struct memory *memory)
{
    struct objects *objects = &reader->objects;
    objects_begin(objects);
    vector_each (frame, &reader->chain.frames)
        objects_want(objects, frame->code, OBJECT_CODE);
    size_t count = objects->all.count;
    objects_fetch(objects, memory);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *code = objects_bytes(objects, i, OBJECT_CODE);
        if (code && !is_recent(reader, i, code)) {
            want_part(reader, code, reader->layout.code_name);
            want_part(reader, code, reader->layout.code_file);
            want_part(reader, code, reader->layout.code_lines);
        }
    }
    objects_fetch(objects, memory);
    return count;
}

static void add_block(struct buffer *out, const void *bytes, size_t size)
{
    buffer_add_varint(out, size);
    if (size)
        buffer_add(out, bytes, size);
}

/* One that was not read is empty. */
static bool add_part(struct reader *reader, const uint8_t *code, uint32_t field,
                     enum object_kind kind)
{
    size_t index = want_part(reader, code, field);
    const uint8_t *bytes = objects_bytes(&reader->objects, index, kind);
    const struct object *object = &reader->objects.all.items[index];
    buffer_add_varint(&reader->function, bytes ? object->item_size : 1);
    add_block(&reader->function, bytes, bytes ? object->size : 0);
    return bytes;
}

/* 0 if it is absurd. */
static uint64_t bytecode_size(const struct layout *layout, const uint8_t *code)
{
    uint64_t count = word_at(code, layout->object_size);
    return count <= BYTECODE_LIMIT / INSTRUCTION_SIZE ? count * INSTRUCTION_SIZE : 0;
}

static bool describe_function(struct reader *reader, const uint8_t *code)
{
    const struct layout *layout = &reader->layout;
    reader->function.size = 0;
    buffer_add_varint(&reader->function, bytecode_size(layout, code));
    buffer_add_varint(&reader->function, (uint32_t)word_at(code, layout->code_first_line));
    if (!add_part(reader, code, layout->code_name, OBJECT_STRING))
        return false;
    add_part(reader, code, layout->code_file, OBJECT_STRING);
    add_part(reader, code, layout->code_lines, OBJECT_BYTES);
    return true;
}

static struct cursor find_function(struct reader *reader, size_t index, const uint8_t *code)
{
    struct code_identity identity = identify(reader, index, code);
    struct cursor block = recent_find(&reader->recent, &identity);
    if (block.left || !describe_function(reader, code))
        return block;
    recent_add(&reader->recent, &identity, &reader->function);
    return cursor_over(reader->function.bytes, reader->function.size);
}

static void add_function(struct reader *reader, size_t index, struct buffer *out)
{
    const uint8_t *code = objects_bytes(&reader->objects, index, OBJECT_CODE);
    struct cursor block = {0};
    if (code && out->size < CAPTURE_LIMIT)
        block = find_function(reader, index, code);
    buffer_add_varint(out, reader->objects.all.items[index].address + reader->layout.code_bytecode);
    add_block(out, block.at, block.left);
}

/* From 3.13, a hidden frame checks the result of `__init__`. Its file has that name too. */
static bool is_shim(struct reader *reader, const struct chain_frame *frame)
{
    struct objects *objects = &reader->objects;
    const struct layout *layout = &reader->layout;
    const uint8_t *code =
        objects_bytes(objects, objects_want(objects, frame->code, OBJECT_CODE), OBJECT_CODE);
    if (!code || !may_be_shim(layout, code))
        return false;
    size_t index = want_part(reader, code, layout->code_name);
    const uint8_t *name = objects_bytes(objects, index, OBJECT_STRING);
    return name && objects->all.items[index].size == strlen(SHIM_NAME) &&
           memcmp(name, SHIM_NAME, strlen(SHIM_NAME)) == 0;
}

/* A frame that is half made has the code of one call and the instruction of another. */
static void add_frame(struct reader *reader, const struct chain_frame *frame, struct buffer *out)
{
    size_t index = objects_want(&reader->objects, frame->code, OBJECT_CODE);
    const uint8_t *code = objects_bytes(&reader->objects, index, OBJECT_CODE);
    uint64_t start = code && frame->copy ? chain_find_copy(&reader->chain, frame->code, frame->copy)
                                         : frame->code + reader->layout.code_bytecode;
    /* Before 3.13, one that has not begun points at the instruction before its first. */
    uint64_t offset =
        frame->instruction == start - INSTRUCTION_SIZE ? 0 : frame->instruction - start;
    bool fits = code && offset < bytecode_size(&reader->layout, code);
    buffer_add_varint(out, fits ? index + 1 : 0);
    buffer_add_varint(out, fits ? offset : 0);
}

static void add_run(struct reader *reader, const struct chain_run *run, struct buffer *out)
{
    struct chain_frame *frames = reader->chain.frames.items;
    size_t end = run->first_frame;
    for (size_t i = run->first_frame; i < run->first_frame + run->frame_count; i++) {
        if (!is_shim(reader, &frames[i]))
            frames[end++] = frames[i];
    }
    buffer_add_varint(out, run->anchor);
    buffer_add_varint(out, end - run->first_frame);
    for (size_t i = run->first_frame; i < end; i++)
        add_frame(reader, &frames[i], out);
}

void reader_capture(struct reader *reader, const struct still_thread *thread, struct buffer *out)
{
    if (!may_be_in_interpreter(reader, thread))
        return;
    chain_read(&reader->chain, thread);
    reader->trusts_versions = thread->pid == reader->pid && !reader->chain.has_several_interpreters;
    /* As while an interpreter ends and another starts. */
    if (!reader->chain.runs.count)
        recent_free(&reader->recent);
    recent_expire(&reader->recent, clock_now());
    size_t function_count = fetch_functions(reader, thread->memory);
    buffer_add_varint(out, reader->chain.end);
    buffer_add_varint(out, function_count);
    for (size_t i = 0; i < function_count; i++)
        add_function(reader, i, out);
    buffer_add_varint(out, reader->chain.runs.count);
    vector_each (run, &reader->chain.runs)
        add_run(reader, run, out);
}

void reader_free(struct reader *reader)
{
    if (!reader)
        return;
    chain_free(&reader->chain);
    objects_free(&reader->objects);
    recent_free(&reader->recent);
    buffer_free(&reader->function);
    free(reader);
}
