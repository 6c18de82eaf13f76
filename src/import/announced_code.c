#include "import/announced_code.h"

#include "base/capped.h"

static void occupy(struct announced_code *announced, struct range range)
{
    for (struct range old; range_map_take(&announced->alive, range.start, range.end, &old);) {
        struct life_end_record end = {*(const uint64_t *)old.value, announced->last_time};
        builder_add(announced->builder, &(struct record){RECORD_CODE_END, .life_end = end});
    }
    range_map_insert(&announced->alive, range);
}

static void write_lines(struct builder *builder, const struct code *code,
                        const struct code_record *written)
{
    vector_each (line, &code->lines) {
        uint32_t end = line == &vector_last(&code->lines) ? code->size : line[1].offset;
        end = MIN(end, code->size);
        if (!line->line || line->offset >= end)
            continue;
        struct scope scope = {written->function, line->line, line->file ? line->file : ""};
        struct code_line_record row = {written->id, line->offset, end - line->offset, {&scope, 1}};
        builder_add(builder, &(struct record){RECORD_CODE_LINE, .code_line = row});
    }
}

static void load(struct announced_code *announced, const struct code *code)
{
    struct builder *builder = announced->builder;
    struct import_function function = {.name = code->label, .flags = code->function.flags};
    struct code_record record = {.id = ++announced->loads,
                                 .time = announced->last_time,
                                 .process = announced->process,
                                 .function = builder_function(builder, &function),
                                 .address = code->address,
                                 .size = code->size,
                                 .tier = code->tier,
                                 .compiler = "",
                                 .flags = CODE_RECORD_COUNTED};
    occupy(announced, (struct range){code->address, code->address + code->size,
                                     arena_copy(&announced->arena, &record.id, sizeof record.id)});
    builder_add(builder, &(struct record){RECORD_CODE, .code = record});
    struct code_bytes_record bytes = {
        record.id, announced->machine, {code->bytes, code->size}, 0, 0};
    if (code->bytes)
        builder_add(builder, &(struct record){RECORD_CODE_BYTES, .code_bytes = bytes});
    write_lines(builder, code, &record);
}

static void move(struct announced_code *announced, uint64_t from, uint64_t to)
{
    const struct range *found = range_map_find(&announced->alive, from);
    if (!found || found->start != from || found->end - from > UINT64_MAX - to) {
        announced->stray_moves++;
        return;
    }
    struct range old;
    range_map_take(&announced->alive, from, from + 1, &old);
    occupy(announced, (struct range){to, to + (old.end - from), old.value});
    struct code_move_record record = {*(const uint64_t *)old.value, announced->last_time, to};
    builder_add(announced->builder, &(struct record){RECORD_CODE_MOVE, .code_move = record});
}

void announced_code_take(void *announced_code, const struct code_event *event)
{
    struct announced_code *announced = announced_code;
    announced->last_time = MAX(event->time, sum_capped(announced->last_time, 1));
    if (!announced->first_time)
        announced->first_time = announced->last_time;
    if (event->kind == CODE_MOVED)
        move(announced, event->address, event->destination);
    if (event->kind == CODE_LOADED) {
        load(announced, event->code);
        code_release(event->code);
    }
}

void announced_code_free(struct announced_code *announced)
{
    range_map_free(&announced->alive);
    arena_free(&announced->arena);
}
