#include "trace_stack.h"

#include <errno.h>
#include <mono/metadata/loader.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "code_lines.h"

#define ADDRESS_BITS 47

/* Exported, and in no header. The interpreter too allocates without a note of where it was. */
extern mono_bool mono_use_interpreter;

struct trace_stack {
    bool is_in_use; /* naming a method may make Mono allocate */
    struct trace_frames frames;

    /* The last stack, outermost first. The next mostly starts the same. */
    uint32_t last_root;
    uint32_t last_count;
    struct {
        const struct trace_site *site;
        uint32_t path;
    } last[TRACE_DEPTH_MOST];
};

struct walk {
    struct tracer *tracer;
    struct trace_frames *frames;
};

static const uintptr_t *stack_limit(void)
{
    pthread_attr_t attributes;
    void *start;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return NULL;
    bool is_known = pthread_attr_getstack(&attributes, &start, &size) == 0;
    pthread_attr_destroy(&attributes);
    return is_known ? (const uintptr_t *)start + size / sizeof(uintptr_t) : NULL;
}

/* NULL if it cannot be had. finish_path gives it back. */
static struct trace_stack *borrow_stack(struct trace_thread *thread)
{
    struct trace_stack *stack = thread->stack;
    if (!stack) {
        stack = thread->stack = calloc(1, sizeof *stack);
        if (stack)
            stack->frames.limit = stack_limit();
    }
    if (!stack || stack->is_in_use)
        return NULL;
    stack->is_in_use = true;
    stack->frames.count = 0;
    stack->frames.is_truncated = false;
    return stack;
}

static uint32_t finish_path(struct tracer *tracer, struct trace_stack *stack)
{
    const struct trace_frames *frames = &stack->frames;
    struct trace_site *const *end = frames->sites + frames->count;
    uint32_t path = frames->is_truncated ? ACTIVITY_PATH_TRUNCATED : 0;
    uint32_t shared = path != stack->last_root            ? 0
                      : stack->last_count < frames->count ? stack->last_count
                                                          : frames->count;
    stack->last_root = path;
    stack->last_count = frames->count;
    uint32_t depth = 0;
    while (depth < shared && stack->last[depth].site == *(end - 1 - depth))
        depth++;
    if (depth)
        path = stack->last[depth - 1].path;
    for (; depth < frames->count; depth++) {
        const struct trace_site *site = *(end - 1 - depth);
        if (!site->method->is_wrapper)
            path = paths_extend(&tracer->paths, NULL, path, (uintptr_t)site->method, site->line);
        stack->last[depth].site = site;
        stack->last[depth].path = path;
    }
    stack->is_in_use = false;
    return path;
}

/* `key` tells the site from the method's others. NULL without memory. */
static struct trace_site *site_add(struct tracer *tracer, uint64_t key,
                                   const struct trace_site *site)
{
    struct trace_site *copy = malloc(sizeof *copy);
    if (!copy)
        return NULL;
    *copy = *site;
    uint64_t kept = pair_table_add(&tracer->sites, (uintptr_t)site->method, key, (uintptr_t)copy);
    if (kept != (uintptr_t)copy)
        free(copy);
    return pointer_of(kept);
}

/*
 * Mono leaves no note of where managed code was when it makes an exception for a fault or a failed
 * check. Its walk from there skips frames without a word, so the stack ends at such a constructor.
 */
static bool may_skip_after(const struct trace_frames *frames, const struct trace_site *site)
{
    return frames->count && frames->sites[frames->count - 1]->method->is_exception_constructor &&
           site->method->is_wrapper && strstr(site->method->function.name, "runtime_invoke");
}

/* True ends the walk. */
static mono_bool add_frame(struct trace_frames *frames, struct trace_site *site)
{
    frames->is_truncated =
        !site || frames->count == TRACE_DEPTH_MOST || may_skip_after(frames, site);
    if (!frames->is_truncated)
        frames->sites[frames->count++] = site;
    return frames->is_truncated;
}

/* As a sample at that place would have it. */
static uint32_t line_in_code(MonoMethod *method, MonoDomain *domain, char *code, uint32_t offset)
{
    MonoJitInfo *info = code_lines_are_readable() ? mono_jit_info_table_find(domain, code) : NULL;
    if (!info)
        return 0;
    struct source_points points = source_points_read(method, NULL);
    struct code_lines lines = code_lines_read(info, domain, &points);
    uint32_t line = 0;
    for (size_t i = 0; i < lines.count && lines.items[i].offset <= offset; i++)
        line = lines.items[i].line;
    free(lines.items);
    free(points.items);
    return line;
}

/* Mono's offset is that of the call's last byte. */
static mono_bool on_compiled_frame(MonoMethod *method, MonoDomain *domain, void *code, int offset,
                                   void *context)
{
    struct walk *walk = context;
    const struct trace_method *known = method ? trace_method_of(walk->tracer, method) : NULL;
    uintptr_t address = (uintptr_t)code + offset + 1;
    /* A later domain may compile the same method a little further on, in the same memory. */
    uint64_t key = address ^ (uint64_t)(uint16_t)offset << ADDRESS_BITS;
    struct trace_site *site =
        pointer_of(pair_table_find(&walk->tracer->sites, (uintptr_t)known, key));
    if (known && !site) {
        bool has_lines = known->function.file && offset >= 0;
        site = site_add(walk->tracer, key,
                        &(struct trace_site){
                            .return_address = address,
                            .code = code,
                            .method = known,
                            .line = has_lines ? line_in_code(method, domain, code, offset) : 0});
    }
    return add_frame(walk->frames, site);
}

static mono_bool on_il_frame(MonoMethod *method, int32_t offset, int32_t il_offset,
                             mono_bool is_managed, void *context)
{
    (void)offset;
    (void)is_managed;
    struct walk *walk = context;
    const struct trace_method *known = method ? trace_method_of(walk->tracer, method) : NULL;
    uint64_t key = ~(uint64_t)(uint32_t)il_offset; /* unlike any address */
    struct trace_site *site =
        pointer_of(pair_table_find(&walk->tracer->sites, (uintptr_t)known, key));
    if (known && !site)
        site = site_add(
            walk->tracer, key,
            &(struct trace_site){.method = known,
                                 .line = il_offset < 0 ? 0 : method_line_at(method, il_offset)});
    return add_frame(walk->frames, site);
}

/*
 * Of Mono's walks, only this one tells where the code is. From registers in native code it goes
 * straight to where managed code was left, so it needs no others than these.
 */
static void walk_by_mono(struct tracer *tracer, struct trace_frames *frames)
{
    int saved_errno = errno;
    ucontext_t registers = {0};
    registers.uc_mcontext.gregs[REG_RIP] = (greg_t)walk_by_mono;
    registers.uc_mcontext.gregs[REG_RSP] = (greg_t)&registers;
    frames->count = 0;
    mono_stack_walk_async_safe(on_compiled_frame, &registers, &(struct walk){tracer, frames});
    errno = saved_errno;
}

uint32_t trace_stack_path(struct tracer *tracer, struct trace_thread *thread)
{
    struct trace_stack *stack = borrow_stack(thread);
    if (!stack)
        return ACTIVITY_PATH_TRUNCATED;
    walk_by_mono(tracer, &stack->frames);
    return finish_path(tracer, stack);
}

uint32_t trace_stack_path_of_throw(struct tracer *tracer, struct trace_thread *thread)
{
    struct trace_stack *stack = borrow_stack(thread);
    if (!stack)
        return ACTIVITY_PATH_TRUNCATED;
    mono_stack_walk(on_il_frame, &(struct walk){tracer, &stack->frames});
    return finish_path(tracer, stack);
}

uint32_t trace_stack_path_of_alloc(struct tracer *tracer, struct trace_thread *thread,
                                   const struct trace_type *type, const uintptr_t *return_slot)
{
    struct trace_stack *stack = borrow_stack(thread);
    if (!stack)
        return ACTIVITY_PATH_TRUNCATED;
    if (!stack->frames.root_slot || !trace_steps_walk(tracer, &stack->frames, return_slot)) {
        walk_by_mono(tracer, &stack->frames);
        /* As for may_skip_after: Mono may have begun at an older call of native code. */
        if ((type->is_made_by_throws || mono_use_interpreter) &&
            !trace_steps_start_near(&stack->frames, return_slot))
            stack->frames.count = 0;
        trace_steps_learn(tracer, &stack->frames, return_slot);
    }
    return finish_path(tracer, stack);
}

/* Managed code is entered anew, perhaps further out than the root that we know. */
static void on_invoke(MonoProfiler *profiler, MonoMethod *method)
{
    (void)method;
    struct trace_thread *thread = pthread_getspecific(tracer_of(profiler)->thread_key);
    if (thread && thread->stack)
        thread->stack->frames.root_slot = NULL;
}

void trace_stacks_start(struct tracer *tracer)
{
    trace_steps_start(tracer);
    mono_profiler_set_method_begin_invoke_callback(tracer->handle, on_invoke);
}
