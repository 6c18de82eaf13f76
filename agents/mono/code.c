#include <mono/metadata/appdomain.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "code_lines.h"
#include "common/pair_table.h"
#include "first_code.h"
#include "names.h"
#include "watch.h"

#define LABEL_SIZE (4 * AGENT_NAME_SIZE)
#define CALL_OPCODE 0xe8
#define JUMP_OPCODE 0xe9
#define CALL_SIZE 5
#define METHOD_ALIGNMENT 16
/* Bounds what one callback adds to the program's stack. */
#define CALLEE_DEPTH_LIMIT 16

struct chunk {
    const void *start;
    size_t size;
};

static struct {
    bool has_lines;
    struct pair_table precompiled; /* the addresses that have been dealt with */
    pthread_mutex_t lock;          /* for the chunks; Mono is never called under it */
    void *chunks;
} code_state = {.lock = PTHREAD_MUTEX_INITIALIZER};

void code_send(struct sender_code code, enum mono_code_kind kind,
               const struct sender_function *function)
{
    char label[LABEL_SIZE];
    snprintf(label, sizeof label, MONO_LABEL_FORMAT, kind, function->flags, function->line,
             function->name, function->signature ? function->signature : "",
             function->module ? function->module : "", function->file ? function->file : "");
    code.label = label;
    code.label_length = strlen(label);
    code.address = (uintptr_t)code.bytes;
    sender_code_loaded(agent_sender(), &code);
}

static __attribute__((noinline)) void send_method(MonoJitInfo *code, bool is_precompiled)
{
    struct method_description description;
    struct source_points points =
        method_describe_with_points(mono_jit_info_get_method(code), &description);
    struct code_lines lines = {0};
    if (code_state.has_lines)
        lines = code_lines_read(code, mono_domain_get(), &points);
    struct sender_code message = {
        .bytes = mono_jit_info_get_code_start(code),
        .size = mono_jit_info_get_code_size(code),
        .lines = lines.items,
        .line_count = lines.count,
    };
    code_send(message, is_precompiled ? MONO_CODE_PRECOMPILED : MONO_CODE_COMPILED,
              &description.function);
    free(lines.items);
    free(points.items);
}

/* Two that overlap are the same. */
static int compare_chunks(const void *first, const void *second)
{
    const struct chunk *a = first;
    const struct chunk *b = second;
    return ((uintptr_t)a->start >= (uintptr_t)b->start + b->size) -
           ((uintptr_t)b->start >= (uintptr_t)a->start + a->size);
}

static bool is_in_chunk(const void *address)
{
    pthread_mutex_lock(&code_state.lock);
    bool is_found = tfind(&(struct chunk){address, 1}, &code_state.chunks, compare_chunks);
    pthread_mutex_unlock(&code_state.lock);
    return is_found;
}

static bool is_new_precompiled(const void *start)
{
    return !pair_table_find(&code_state.precompiled, (uintptr_t)start, 0) &&
           pair_table_add(&code_state.precompiled, (uintptr_t)start, 0, 1);
}

/*
 * Within an image, methods that need no preparing are called directly, and Mono never reports them.
 * Bytes that only look like a call do no harm: they lead to no method's start. Compiled code is
 * never looked up, since another thread may be freeing it.
 */
static void send_precompiled(MonoJitInfo *code, unsigned depth) /* NOLINT(misc-no-recursion) */
{
    char *start = mono_jit_info_get_code_start(code);
    char *end = start + mono_jit_info_get_code_size(code);
    if (!is_new_precompiled(start))
        return;
    first_code_forgo(mono_jit_info_get_method(code));
    send_method(code, true);
    for (char *at = start; depth < CALLEE_DEPTH_LIMIT && end - at >= CALL_SIZE; at++) {
        if ((uint8_t)*at != CALL_OPCODE && (uint8_t)*at != JUMP_OPCODE)
            continue;
        int32_t distance;
        memcpy(&distance, at + 1, sizeof distance);
        uintptr_t target = (uintptr_t)at + CALL_SIZE + distance;
        if (target % METHOD_ALIGNMENT || target - (uintptr_t)start < (uintptr_t)(end - start) ||
            pair_table_find(&code_state.precompiled, target, 0) || is_in_chunk((void *)target))
            continue;
        MonoJitInfo *callee = mono_jit_info_table_find(mono_get_root_domain(), (void *)target);
        if (callee && (uintptr_t)mono_jit_info_get_code_start(callee) == target)
            send_precompiled(callee, depth + 1);
    }
}

/* Mono reports a compiled wrapper again for later callers, and that is no precompiled code. */
void code_announce(MonoJitInfo *code, bool is_just_compiled)
{
    if (is_just_compiled)
        send_method(code, false);
    else if (!is_in_chunk(mono_jit_info_get_code_start(code)))
        send_precompiled(code, 0);
}

static void on_chunk_created(MonoProfiler *profiler, const mono_byte *start, uintptr_t size)
{
    (void)profiler;
    struct chunk *chunk = malloc(sizeof *chunk);
    if (!chunk)
        return;
    *chunk = (struct chunk){start, size};
    pthread_mutex_lock(&code_state.lock);
    struct chunk **kept = (struct chunk **)tsearch(chunk, &code_state.chunks, compare_chunks);
    if (!kept || *kept != chunk)
        free(chunk);
    pthread_mutex_unlock(&code_state.lock);
}

/* Each dynamic method has a chunk of its own, and an unloaded domain gives up all of its chunks. */
static void on_chunk_destroyed(MonoProfiler *profiler, const mono_byte *start)
{
    struct chunk key = {start, 1};
    pthread_mutex_lock(&code_state.lock);
    struct chunk **kept = (struct chunk **)tfind(&key, &code_state.chunks, compare_chunks);
    struct chunk *chunk = kept ? *kept : NULL;
    tdelete(&key, &code_state.chunks, compare_chunks);
    pthread_mutex_unlock(&code_state.lock);
    if (chunk)
        sender_code_unloaded(&profiler->sender, (uintptr_t)start, chunk->size);
    free(chunk);
}

void code_watch(MonoProfilerHandle handle)
{
    code_state.has_lines = code_lines_are_readable();
    if (!code_state.has_lines)
        sender_note(agent_sender(), "instructions have no lines on this version of Mono",
                    "Use Mono 6.8 to 6.12.");
    mono_profiler_set_jit_chunk_created_callback(handle, on_chunk_created);
    mono_profiler_set_jit_chunk_destroyed_callback(handle, on_chunk_destroyed);
}
