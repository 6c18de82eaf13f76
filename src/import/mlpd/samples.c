/* A sample has its managed frames, and one address, which may be in a stub or in native code. */
#include "base/capped.h"
#include "import/mlpd/log.h"

/* Mono asks for the symbol at each step of a sampled page, and logs it where it changes. */
#define SYMBOL_PAGE 512
#define SYMBOL_STEP 16

enum code_kind {
    CODE_METHOD = 0,
    CODE_UNBOX = 2,
    CODE_INTERFACE = 3,
    CODE_GENERICS = 4,
    CODE_TRAMPOLINE = 5,
    CODE_HELPER = 6,
    CODE_DELEGATE = 8,
    CODE_HANDLER = 9,
};

static const char *const code_names[] = {
    [CODE_METHOD] = "[unknown method]",
    [CODE_UNBOX] = "[stub] unbox",
    [CODE_INTERFACE] = "[stub] interface dispatch",
    [CODE_GENERICS] = "[stub] generics",
    [CODE_TRAMPOLINE] = "[stub] trampoline",
    [CODE_HELPER] = "[stub] helper",
    [CODE_DELEGATE] = "[stub] delegate",
    [CODE_HANDLER] = "[stub] exception handling",
};

/* Addresses that have held two kinds of code get no name. */
static void add_range(struct mlpd_code *code, const struct mlpd_event *event, uint64_t kind)
{
    bool is_named = kind < COUNT_OF(code_names) && code_names[kind];
    struct range range = {event->address, sum_capped(event->address, event->size),
                          (void *)code_names[is_named ? kind : CODE_HELPER]};
    if (range.start == range.end)
        return;
    for (struct range old; range_map_take(&code->ranges, range.start, range.end, &old);) {
        range = (struct range){MIN(range.start, old.start), MAX(range.end, old.end),
                               old.value == range.value ? old.value : NULL};
    }
    range_map_insert(&code->ranges, range);
}

void mlpd_code_note(struct mlpd_log *log, const struct mlpd_event *event)
{
    if (event->kind == MLPD_SYMBOL) {
        uint32_t name = interner_add_text(&log->texts, event->name);
        history_add(&log->code.symbols, (struct history_entry){0, event->address, name, 0});
        return;
    }
    if (event->kind == MLPD_CODE_BUFFER && event->code == CODE_METHOD)
        map_put(&log->methods.compiled, event->address, true);
    add_range(&log->code, event, event->kind == MLPD_METHOD ? CODE_METHOD : event->code);
}

/* The log does not say where a symbol ends, and code without one often follows. */
static uint32_t native_frame(struct mlpd_log *log, uint64_t address)
{
    struct history_place place = history_find(&log->code.symbols, 0, address);
    const struct history_entry *symbol = place.before;
    if (!symbol || symbol->time / SYMBOL_PAGE != address / SYMBOL_PAGE)
        return mlpd_unknown_frame(log, "[unknown]", "the log names only exported native functions",
                                  MLPD_RECORD_FIX);
    struct import_function function = {.name = interner_text(&log->texts, symbol->value)};
    if (address - symbol->time < SYMBOL_STEP ||
        (place.after && place.after->value == symbol->value))
        return builder_frame(log->builder, &function, 0, TIER_NATIVE);
    AUTO_FREE char *name = text_format("[in or after %s]", function.name);
    function.name = name;
    uint32_t problem =
        builder_problem(log->builder, PROBLEM_ESTIMATED,
                        "the log does not say where native functions end", MLPD_RECORD_FIX);
    return builder_frame_at(log->builder, &function,
                            (struct location_record){.tier = TIER_NATIVE, .problem = problem});
}

/* 0 if the address is in the innermost of the managed frames. */
static uint32_t find_leaf(struct mlpd_log *log, const struct mlpd_event *event)
{
    const struct range *range = range_map_find(&log->code.ranges, event->address);
    const char *name = range ? range->value : NULL;
    if (!name)
        return native_frame(log, event->address);
    bool is_method = name == code_names[CODE_METHOD];
    if (is_method && event->items.count)
        return 0;
    struct import_function function = {.name = name, .module = is_method ? NULL : "mono"};
    return builder_frame(log->builder, &function, 0, is_method ? TIER_UNKNOWN : TIER_RUNTIME);
}

void mlpd_samples_take(struct mlpd_log *log, const struct mlpd_event *event)
{
    struct builder *builder = log->builder;
    struct event_record samples = {
        .name = "samples", .unit = "events", .period = 1, .flags = EVENT_SEES_KERNEL};
    builder_problem(builder, PROBLEM_NOTE, "Mono samples every thread, whether it runs or waits",
                    "Choose threads with --thread.");
    struct mlpd_stack stack = mlpd_backtrace(log, event);
    uint32_t leaf = find_leaf(log, event);
    struct sample_record sample = {
        .time = event->time,
        .thread = mlpd_thread_at(log, event->owner, event->time)->id,
        .stack = leaf ? builder_stack(builder, stack.id, leaf) : stack.id,
        .event = builder_event(builder, &samples),
        .flags = stack.id ? stack.flags : SAMPLE_TRUNCATED,
    };
    builder_add_sample(builder, &sample);
}
