#include "runtime/dotnet/methods.h"

#include "base/interner.h"
#include "base/text.h"
#include "runtime/dotnet/label.h"
#include "runtime/dotnet/method_event.h"
#include "runtime/dotnet/precompiled.h"

#define WAITING_LIMIT (1 << 21)
#define MODULE_LIMIT (1 << 20)

enum rundown_event_id {
    METHOD_LISTED = RUNDOWN_EVENT | 144,
    MODULE_LISTED = RUNDOWN_EVENT | 154,
    ASSEMBLY_LISTED = RUNDOWN_EVENT | 156,
};

struct waiting_method {
    struct code_event event; /* without its code */
    uint64_t module;
    char *result; /* the two parts of the label, between which the assembly stands */
    char *rest;
};

struct dotnet_methods {
    struct runtime_host *host;
    bool counts;
    struct map assemblies_of_modules;
    struct map names_of_assemblies;
    struct interner names;
    struct precompiled_images images;
    VECTOR(struct waiting_method) waiting;
    struct method_event method;
    struct buffer text;
};

struct dotnet_methods *dotnet_methods_new(struct runtime_host *host, bool counts)
{
    struct dotnet_methods *methods = allocate_zeroed(1, sizeof *methods);
    methods->host = host;
    methods->counts = counts;
    return methods;
}

/* NULL if it is unknown. */
static const char *assembly_of(const struct dotnet_methods *methods, uint64_t module)
{
    uint64_t assembly = map_get(&methods->assemblies_of_modules, module);
    uint32_t name = assembly ? map_get(&methods->names_of_assemblies, assembly) : 0;
    return name ? interner_text(&methods->names, name) : NULL;
}

static void announce(const struct dotnet_methods *methods, struct code_event event,
                     const char *label)
{
    event.code = code_new(event.address, event.size, label, strlen(label));
    dotnet_read_label(event.code);
    if (!methods->counts || event.flags & CODE_EVENT_EXISTING)
        event.code->flags &= ~CODE_COUNTED;
    methods->host->code.take(methods->host->code.context, &event);
}

static void release(const struct dotnet_methods *methods, const struct waiting_method *method,
                    const char *assembly)
{
    AUTO_FREE char *label = text_format("%s [%s] %s", method->result, assembly, method->rest);
    announce(methods, method->event, label);
    free(method->result);
    free(method->rest);
}

static const char *suffix_of(const struct method_event *method)
{
    if (method->flags & METHOD_IS_JITTED)
        return dotnet_tier_suffix(method->tier);
    return method->flags & METHOD_IS_COLD_PART ? COLD_PART_SUFFIX : PRECOMPILED_SUFFIX;
}

/* Of the method that was read last. `assembly` may be NULL. */
static void load(struct dotnet_methods *methods, const struct nettrace_event *event,
                 const char *assembly)
{
    struct method_event *method = &methods->method;
    struct code_event loaded = {.kind = CODE_LOADED,
                                .flags = event->id & RUNDOWN_EVENT ? CODE_EVENT_EXISTING : 0,
                                .time = event->time,
                                .address = method->address,
                                .size = method->size};
    if (!method->address || !method->size || method->size > CODE_SIZE_LIMIT)
        return;
    if (method->flags & METHOD_IS_HELPER) {
        const char *name = buffer_text(&method->name);
        AUTO_FREE char *label = text_format("stub none<%s>", name + (*name == '@'));
        announce(methods, loaded, label);
        return;
    }
    const char *signature = buffer_text(&method->signature);
    const char *gap = strstr(signature, "  (");
    if (!gap)
        return;
    struct waiting_method waiting = {
        loaded, method->module, text_copy_n(signature, gap - signature),
        text_format("%s::%s%s%s", buffer_text(&method->type), buffer_text(&method->name),
                    gap + strlen("  "), suffix_of(method))};
    if (assembly || methods->waiting.count == WAITING_LIMIT)
        release(methods, &waiting, assembly ? assembly : "");
    else
        vector_push(&methods->waiting, waiting);
}

static void take_method(struct dotnet_methods *methods, const struct nettrace_event *event)
{
    if (method_event_read(&methods->method, event->payload))
        load(methods, event, assembly_of(methods, methods->method.module));
}

static void take_entry_point(struct dotnet_methods *methods, const struct nettrace_event *event)
{
    struct method_event *method = &methods->method;
    struct precompiled_body body;
    if (!method_event_read_entry_point(method, event->payload) || !method->address ||
        !precompiled_find(&methods->images, methods->host->process, method->address, &body) ||
        body.start != method->address)
        return;
    method->size = body.size;
    load(methods, event, body.name);
}

static void take_unload(struct dotnet_methods *methods, const struct nettrace_event *event)
{
    struct method_event *method = &methods->method;
    if (!method_event_read(method, event->payload) || !method->address)
        return;
    struct code_event unloaded = {
        .kind = CODE_UNLOADED, .time = event->time, .address = method->address, .size = 1};
    methods->host->code.take(methods->host->code.context, &unloaded);
}

static void take_module(struct dotnet_methods *methods, struct cursor in)
{
    uint64_t module = cursor_u64(&in);
    uint64_t assembly = cursor_u64(&in);
    if (assembly && methods->assemblies_of_modules.count < MODULE_LIMIT)
        map_put(&methods->assemblies_of_modules, module, assembly);
}

static void take_assembly(struct dotnet_methods *methods, struct cursor in)
{
    const char *name = method_event_read_assembly(in, &methods->text);
    uint64_t assembly = cursor_u64(&in);
    if (name && *name && methods->names_of_assemblies.count < MODULE_LIMIT &&
        methods->names.keys.count < MODULE_LIMIT)
        map_put(&methods->names_of_assemblies, assembly, interner_add_text(&methods->names, name));
}

void dotnet_methods_take(struct dotnet_methods *methods, const struct nettrace_event *event)
{
    struct cursor in = event->payload;
    switch (event->id) {
    case METHOD_LOAD:
    case METHOD_LISTED:
        take_method(methods, event);
        break;
    case ENTRY_POINT_SOUGHT:
        take_entry_point(methods, event);
        break;
    case METHOD_UNLOAD:
        take_unload(methods, event);
        break;
    case MODULE_LOAD:
    case MODULE_LISTED:
        take_module(methods, in);
        break;
    case ASSEMBLY_LOAD:
    case ASSEMBLY_LISTED:
        take_assembly(methods, in);
        break;
    case MODULE_UNLOAD:
        map_remove(&methods->assemblies_of_modules, cursor_u64(&in));
        break;
    case ASSEMBLY_UNLOAD:
        map_remove(&methods->names_of_assemblies, cursor_u64(&in));
        break;
    default:
        break;
    }
}

void dotnet_methods_settle(struct dotnet_methods *methods, uint64_t time)
{
    size_t kept = 0;
    vector_each (method, &methods->waiting) {
        const char *assembly = assembly_of(methods, method->module);
        if (assembly || method->event.time < time)
            release(methods, method, assembly ? assembly : "");
        else
            methods->waiting.items[kept++] = *method;
    }
    methods->waiting.count = kept;
    if (!kept)
        vector_free(&methods->waiting);
}

void dotnet_methods_free(struct dotnet_methods *methods)
{
    vector_each (method, &methods->waiting) {
        free(method->result);
        free(method->rest);
    }
    vector_free(&methods->waiting);
    map_free(&methods->assemblies_of_modules);
    map_free(&methods->names_of_assemblies);
    interner_free(&methods->names);
    precompiled_images_free(&methods->images);
    method_event_free(&methods->method);
    buffer_free(&methods->text);
    free(methods);
}
