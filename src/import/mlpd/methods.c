/*
 * The log names each method's pointer once, and never again when another method gets it. Nor does
 * it give the method's image. So the classes in the name tell the module, and when the name ends.
 */
#include "base/text.h"
#include "import/mlpd/log.h"
#include "import/mlpd/spelling.h"

#define NAMESAKE_LIMIT 64
#define NAME_LIMIT 4096
#define CLASS_SEPARATORS "<>,()[]&*: "
/* On x86-64 Linux, the JIT maps its code below this, and precompiled images lie above. */
#define LOW_ADDRESSES (UINT64_C(1) << 32)

/* What the classes of one name that were loaded at a time have in common. */
struct origin {
    bool is_found;
    uint32_t name;  /* of the first, which is the definition of any generic instances */
    uint32_t image; /* its path, or 0 if they differ */
    uint64_t end;   /* when the first of their images is unloaded */
};

void mlpd_methods_note(struct mlpd_log *log, const struct mlpd_event *event)
{
    struct mlpd_methods *methods = &log->methods;
    AUTO_FREE char *name = text_copy_n(event->name, NAME_LIMIT);
    vector_push(&methods->all, (struct mlpd_method){
                                   .full_name = interner_add_text(&log->texts, name),
                                   .time = event->time,
                                   .address = event->address,
                                   .size = event->size,
                               });
    map_put(&methods->by_pointer, event->pointer, methods->all.count);
}

static struct origin find_origin(const struct mlpd_log *log, const char *name, uint64_t time)
{
    const struct mlpd_types *types = &log->types;
    AUTO_FREE char *key = class_spelling_key(name);
    struct history_place place =
        history_find(&types->namesakes, interner_find(&log->texts, key, strlen(key)), time);
    struct origin origin = {.end = UINT64_MAX};
    if (place.before)
        origin.name = (place.before - (place.earlier - 1))->value;
    for (size_t i = 0; place.before && i < MIN(place.earlier, NAMESAKE_LIMIT); i++) {
        const struct history_entry *class = place.before - i;
        const struct history_entry *image = history_at(&types->images, class->detail, class->time);
        uint64_t end = history_next_time(&types->image_ends, class->detail, class->time);
        if (!image || end < time)
            continue;
        origin.image = !origin.is_found || origin.image == image->value ? image->value : 0;
        origin.end = MIN(origin.end, end);
        origin.is_found = true;
    }
    return origin;
}

/* Generic instances and wrappers go with the image of any class that they are made for. */
static uint64_t find_end(const struct mlpd_log *log, const struct mlpd_method *method,
                         struct origin owner)
{
    uint64_t next_unload = history_next_time(&log->methods.unloads, 0, method->time);
    if (!owner.is_found || next_unload == UINT64_MAX)
        return next_unload;
    AUTO_FREE char *words = text_copy(interner_text(&log->texts, method->full_name));
    uint64_t end = owner.end;
    for (char *rest = words, *word; (word = strsep(&rest, CLASS_SEPARATORS));) {
        word[strcspn(word, "/")] = '\0';
        uint64_t of_word = *word ? find_origin(log, word, method->time).end : UINT64_MAX;
        end = MIN(end, of_word);
    }
    return end;
}

static bool can_tell_compiled(const struct mlpd_log *log)
{
    return log->header.watches & WATCH_CODE_BUFFERS || log->header.is_linux_x86_64;
}

static enum tier find_tier(const struct mlpd_log *log, const struct mlpd_method *method,
                           bool is_dynamic)
{
    if (!method->size || !can_tell_compiled(log))
        return TIER_UNKNOWN;
    bool is_compiled = log->header.watches & WATCH_CODE_BUFFERS
                           ? map_get(&log->methods.compiled, method->address) != 0
                           : is_dynamic || method->address < LOW_ADDRESSES;
    return is_compiled ? TIER_JIT : TIER_PRECOMPILED;
}

static char *module_name(const char *path)
{
    const char *file = path_basename(path);
    bool has_suffix = text_ends_with(file, ".dll") || text_ends_with(file, ".exe");
    return text_copy_n(file, strlen(file) - (has_suffix ? strlen(".dll") : 0));
}

static char *function_name(const struct mlpd_log *log, const struct method_spelling *spelling,
                           struct origin owner)
{
    if (spelling->is_dynamic || !*spelling->owner)
        return text_copy(spelling->name);
    AUTO_FREE char *class = class_spelling_dotted(
        owner.name ? interner_text(&log->texts, owner.name) : spelling->owner);
    return text_format("%s%s.%s", spelling->mark, class, spelling->name);
}

static void add_compilation(struct mlpd_log *log, const struct mlpd_method *method,
                            const char *name, uint32_t id)
{
    struct code_record code = {.id = id,
                               .time = method->time,
                               .process = log->process,
                               .function = method->function,
                               .address = method->address,
                               .size = method->size,
                               .tier = method->is_wrapper ? TIER_RUNTIME : TIER_JIT,
                               .compiler = "Mono JIT",
                               .flags = CODE_RECORD_COUNTED};
    builder_add(log->builder, &(struct record){RECORD_CODE, .code = code});
    mlpd_add_activity(log, (struct activity_record){.time = method->time,
                                                    .kind = ACTIVITY_COMPILE,
                                                    .name = name,
                                                    .detail = "JIT",
                                                    .count = 1,
                                                    .bytes = method->size});
}

/* `counted` has the code so far: Mono reports a wrapper's once more, under the wrapped method. */
static void settle_method(struct mlpd_log *log, struct mlpd_method *method, struct map *counted)
{
    CLEANUP(method_spelling_free)
    struct method_spelling spelling =
        method_spelling_read(interner_text(&log->texts, method->full_name));
    struct origin owner = find_origin(log, spelling.owner, method->time);
    AUTO_FREE char *name = function_name(log, &spelling, owner);
    AUTO_FREE char *module = module_name(interner_text(&log->texts, owner.image));
    method->is_wrapper = *spelling.mark && !spelling.is_dynamic;
    /* Under a profiler, Mono never frees a dynamic method. */
    method->end = spelling.is_dynamic ? UINT64_MAX : find_end(log, method, owner);
    struct import_function function = {
        .name = name,
        .signature = spelling.signature,
        .module = spelling.is_dynamic ? "dynamic methods" : module,
        .flags = (method->is_wrapper ? 0 : FUNCTION_MANAGED) |
                 (*name == '<' || strstr(name, ".<") ? FUNCTION_GENERATED : 0),
    };
    enum tier tier = find_tier(log, method, spelling.is_dynamic);
    method->function = builder_function(log->builder, &function);
    method->location =
        builder_frame(log->builder, &function, 0, method->is_wrapper ? TIER_RUNTIME : tier);
    bool is_echo = map_get(counted, method->address) == method->size;
    if (tier == TIER_JIT && (!is_echo || spelling.is_dynamic)) {
        map_put(counted, method->address, method->size);
        add_compilation(log, method, name, method - log->methods.all.items + 1);
    }
}

void mlpd_methods_settle(struct mlpd_log *log)
{
    history_sort(&log->methods.unloads);
    if (can_tell_compiled(log))
        mlpd_add_coverage(log, ACTIVITY_COMPILE, "Mono's log, which has no compile times");
    CLEANUP(map_free) struct map counted = {0};
    vector_each (method, &log->methods.all)
        settle_method(log, method, &counted);
}

uint32_t mlpd_unknown_frame(struct mlpd_log *log, const char *name, const char *cause,
                            const char *fix)
{
    uint32_t problem = builder_problem(log->builder, PROBLEM_UNNAMED, cause, fix);
    return builder_frame_at(log->builder, &(struct import_function){.name = name},
                            (struct location_record){.problem = problem});
}

uint32_t mlpd_stack_push(struct mlpd_log *log, uint32_t stack, uint64_t method,
                         const struct mlpd_event *event)
{
    struct mlpd_methods *methods = &log->methods;
    size_t number = map_get(&methods->by_pointer, method);
    const struct mlpd_method *known = number ? &methods->all.items[number - 1] : NULL;
    if (known && event->time <= known->end)
        return known->is_wrapper && event->kind != MLPD_SAMPLE
                   ? stack
                   : builder_stack(log->builder, stack, known->location);
    if (!methods->unnamed)
        methods->unnamed = mlpd_unknown_frame(
            log, "[unknown method]",
            "the log has no name for a method, or only that of an unloaded one at its address",
            MLPD_RECORD_FIX);
    return builder_stack(log->builder, stack, methods->unnamed);
}

struct mlpd_stack mlpd_backtrace(struct mlpd_log *log, const struct mlpd_event *event)
{
    struct mlpd_stack stack = {0};
    vector_each (method, &event->items)
        stack.id = mlpd_stack_push(log, stack.id, *method, event);
    if (event->items.count >= log->header.frame_limit)
        stack.flags = SAMPLE_TRUNCATED;
    return stack;
}

void mlpd_methods_free(struct mlpd_methods *methods)
{
    vector_free(&methods->all);
    map_free(&methods->by_pointer);
    map_free(&methods->compiled);
    history_free(&methods->unloads);
}
