/* A code sink that keeps what it is given, and jitdumps to feed into one. */
#pragma once

#include <elf.h>
#include <string.h>

#include "base/buffer.h"
#include "jit/code.h"

struct code_log {
    VECTOR(struct code_event) events;
    struct code_sink sink;
};

static inline void code_log_take(void *context, const struct code_event *event)
{
    struct code_log *log = context;
    vector_push(&log->events, *event);
}

static inline const struct code_sink *code_log_sink(struct code_log *log)
{
    log->sink = (struct code_sink){code_log_take, log};
    return &log->sink;
}

static inline void code_log_free(struct code_log *log)
{
    vector_each (event, &log->events)
        code_release(event->code);
    vector_free(&log->events);
}

#define dump_add(dump, type, ...) \
    buffer_add(dump, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

static inline void dump_add_header(struct buffer *dump, uint32_t version, uint64_t flags)
{
    dump_add(dump, uint32_t, 0x4A695444, version, 40, EM_X86_64, 0, 42);
    dump_add(dump, uint64_t, 0, flags);
}

/* Empties the body. */
static inline void dump_add_record(struct buffer *dump, uint32_t type, uint64_t time,
                                   struct buffer *body)
{
    dump_add(dump, uint32_t, type, 16 + body->size);
    dump_add(dump, uint64_t, time);
    buffer_add(dump, body->bytes, body->size);
    buffer_free(body);
}

/* The code's bytes count up from 0. */
static inline void dump_add_load(struct buffer *dump, uint64_t time, uint64_t address,
                                 uint64_t size, const char *name)
{
    struct buffer body = {0};
    dump_add(&body, uint32_t, 42, 43);
    dump_add(&body, uint64_t, 0, address, size, 0);
    buffer_add(&body, name, strlen(name) + 1);
    for (uint64_t i = 0; i < size; i++)
        buffer_add_byte(&body, i);
    dump_add_record(dump, 0, time, &body);
}
