#include "trace_names.h"

#include <mono/metadata/class.h>
#include <stdlib.h>
#include <string.h>

#include "common/hash.h"

static bool is_exception(MonoClass *class)
{
    while (class && class != mono_get_exception_class())
        class = mono_class_get_parent(class);
    return class != NULL;
}

/* One copy serves all the domains that come and go. NULL without memory. */
static const char *keep_name(struct pair_table *names, const char *name)
{
    uint64_t hash = hash_text(name);
    for (uint64_t rivals = 0;; rivals++) {
        const char *kept = pointer_of(pair_table_find(names, hash, rivals));
        char *copy = kept ? NULL : strdup(name);
        if (copy)
            kept = pointer_of(pair_table_add(names, hash, rivals, (uintptr_t)copy));
        if (kept != copy)
            free(copy);
        if (!kept || strcmp(kept, name) == 0)
            return kept;
    }
}

/* A vtable takes over the type of an earlier one at its address, whose objects are all gone. */
static struct trace_type *type_at(struct pair_table *types, const MonoVTable *vtable)
{
    struct trace_type *type = pointer_of(pair_table_find(types, (uintptr_t)vtable, 0));
    if (type)
        return type;
    type = calloc(1, sizeof *type);
    if (type && pair_table_add(types, (uintptr_t)vtable, 0, (uintptr_t)type))
        return type;
    free(type);
    return NULL;
}

/* Types are named as their vtables are made, since no object is older than its vtable. */
static void on_vtable(MonoProfiler *profiler, MonoVTable *vtable)
{
    struct tracer *tracer = tracer_of(profiler);
    struct trace_type *type = type_at(&tracer->types, vtable);
    if (!type)
        return;
    MonoClass *class = mono_vtable_class(vtable);
    char name[AGENT_NAME_SIZE];
    type->name = keep_name(&tracer->type_names, class_describe(class, name));
    type->has_one_size = !mono_class_get_rank(class) && class != mono_get_string_class();
    type->is_made_by_throws = is_exception(class) || class == mono_get_string_class() ||
                              strcmp(name, "System.IntPtr[]") == 0;
    type->size = 0;
}

struct trace_type *trace_type_of(struct tracer *tracer, const MonoVTable *vtable)
{
    static struct trace_type unknown = {.name = "[unknown type]"};
    struct trace_type *type = pointer_of(pair_table_find(&tracer->types, (uintptr_t)vtable, 0));
    return type && type->name ? type : &unknown;
}

static size_t text_size(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

/* One block holds it and its texts. */
static struct trace_method *method_copy(MonoMethod *method)
{
    struct method_description description;
    method_describe(method, &description);
    struct sender_function *function = &description.function;
    const char **texts[] = {&function->name, &function->signature, &function->module,
                            &function->file};
    size_t size = sizeof(struct trace_method);
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        size += text_size(*texts[i]);
    struct trace_method *copy = malloc(size);
    if (!copy)
        return NULL;
    char *at = (char *)(copy + 1);
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        if (*texts[i]) {
            *texts[i] = memcpy(at, *texts[i], text_size(*texts[i]));
            at += text_size(at);
        }
    }
    *copy = (struct trace_method){*function, description.is_wrapper,
                                  strcmp(mono_method_get_name(method), ".ctor") == 0 &&
                                      is_exception(mono_method_get_class(method))};
    return copy;
}

const struct trace_method *trace_method_of(struct tracer *tracer, MonoMethod *method)
{
    uint32_t epoch = atomic_load(&tracer->metadata_epoch);
    uint64_t known = pair_table_find(&tracer->methods, (uintptr_t)method, epoch);
    if (known)
        return pointer_of(known);
    struct trace_method *copy = method_copy(method);
    if (copy)
        known = pair_table_add(&tracer->methods, (uintptr_t)method, epoch, (uintptr_t)copy);
    if (known != (uintptr_t)copy)
        free(copy);
    return pointer_of(known);
}

static void on_image_unloading(MonoProfiler *profiler, MonoImage *image)
{
    (void)image;
    tracer_of(profiler)->metadata_epoch++;
    tracer_of(profiler)->code_epoch++;
}

static void describe(void *context, uint64_t method, struct sender_function *function)
{
    (void)context;
    *function = ((const struct trace_method *)pointer_of(method))->function;
}

/* Our positions are lines already. */
static uint32_t line_of(void *context, uint64_t method, uint32_t position)
{
    (void)context;
    (void)method;
    return position;
}

void trace_names_start(struct tracer *tracer)
{
    tracer->paths.sender = tracer->sender;
    tracer->paths.describe = describe;
    tracer->paths.line_of = line_of;
    mono_profiler_set_vtable_loading_callback(tracer->handle, on_vtable);
    mono_profiler_set_image_unloading_callback(tracer->handle, on_image_unloading);
}

void trace_names_stop(struct tracer *tracer)
{
    mono_profiler_set_vtable_loading_callback(tracer->handle, NULL);
}
