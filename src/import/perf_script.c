#include "import/perf_script.h"

#include "base/text.h"
#include "binary/symbol_name.h"
#include "import/perf_script_line.h"
#include "import/text_lines.h"
#include "profile/profile.h"

#define LINES_TO_JUDGE 20
#define KERNEL_ADDRESSES UINT64_C(0xffff800000000000)
#define INLINE_ARROW "->"
#define OTHER_RECORD "PERF_RECORD_"

struct sighting {
    struct scope scope;
    bool has_module;
};

struct script {
    struct builder *builder;
    struct text_lines lines;
    struct sample_record sample;
    bool has_sample;
    bool has_header_frame;      /* a call chain takes its place */
    VECTOR(uint32_t) locations; /* of that sample, from the innermost outwards */
    VECTOR(char *) inlined;     /* symbols that wait for their physical frame, likewise */
    uint64_t inlined_address;
    struct interner inlined_symbols;
    VECTOR(struct sighting) sightings; /* of each of those, the first */
    struct interner commands;
    struct map thread_commands;
    VECTOR(struct scope) scopes;
    struct interner frame_lines; /* most lines are repeated, and need no parsing */
    VECTOR(uint32_t) line_locations;
};

/* A folded stack such as `worker 1 main: a;b 5` looks like a sample that has no time. */
static bool is_surely_sample(const struct script_header *header)
{
    return !strchr(header->command, ';') &&
           (header->has_time || header->frame || !*header->rest || strchr(header->rest, '='));
}

static bool recognise(struct cursor head)
{
    CLEANUP(buffer_free) struct buffer line = {0};
    for (size_t i = 0; i < LINES_TO_JUDGE && text_head_next_line(&head, &line); i++) {
        struct script_header header;
        if (script_header_parse(buffer_text(&line), &header) && is_surely_sample(&header))
            return true;
    }
    return false;
}

static enum tier tier_of(const struct script_frame *frame)
{
    const char *file = frame->module ? path_basename(frame->module) : "";
    if (frame->address >= KERNEL_ADDRESSES || text_starts_with(file, "[kernel") ||
        text_starts_with(file, "vmlinux") || text_ends_with(file, ".ko"))
        return TIER_KERNEL;
    if ((text_starts_with(file, "perf-") && text_ends_with(file, ".map")) ||
        text_starts_with(file, "jitted-"))
        return TIER_JIT;
    return *file && strcmp(file, UNKNOWN_NAME) != 0 ? TIER_NATIVE : TIER_UNKNOWN;
}

/* A JIT's file has the pid in its name, which would keep one function's runs apart. */
static struct scope scope_of(struct script *script, const char *symbol, const char *module,
                             enum tier tier)
{
    CLEANUP(arena_free) struct arena arena = {0};
    struct readable_name split = {*symbol ? symbol : UNKNOWN_NAME, NULL};
    if (symbol_name_is_mangled(symbol))
        split = symbol_name_readable(symbol, &arena);
    struct import_function function = {.name = split.name,
                                       .signature = split.signature,
                                       .module = tier == TIER_JIT       ? "[jit]"
                                                 : tier == TIER_UNKNOWN ? NULL
                                                                        : module,
                                       .flags = tier == TIER_JIT ? FUNCTION_MANAGED : 0};
    return (struct scope){builder_function(script->builder, &function), 0, NULL};
}

/* Without a module, it is taken for the first of its name, so that one function is one row. */
static struct scope inlined_scope_of(struct script *script, const char *symbol, const char *module,
                                     enum tier tier)
{
    uint32_t number = interner_add_text(&script->inlined_symbols, symbol);
    if (number >= script->sightings.count)
        vector_resize(&script->sightings, number + 1);
    struct sighting *first = &script->sightings.items[number];
    if (!first->scope.function)
        *first = (struct sighting){scope_of(script, symbol, module, tier), module != NULL};
    return module && first->has_module ? scope_of(script, symbol, module, tier) : first->scope;
}

/* perf-map-agent joins the methods that are inlined at one address with arrows. */
static uint32_t locate(struct script *script, const struct script_frame *frame)
{
    enum tier tier = tier_of(frame);
    bool is_unnamed = !*frame->symbol || text_starts_with(frame->symbol, UNKNOWN_NAME);
    script->scopes.count = 0;
    for (char *symbol = frame->symbol; symbol;) {
        char *arrow = tier == TIER_JIT ? strstr(symbol, INLINE_ARROW) : NULL;
        if (arrow && (arrow == symbol || arrow[-1] == ' '))
            arrow = NULL;
        if (arrow)
            *arrow = '\0';
        vector_push(&script->scopes, scope_of(script, symbol, frame->module, tier));
        symbol = arrow ? arrow + strlen(INLINE_ARROW) : NULL;
    }
    while (script->inlined.count) {
        AUTO_FREE char *symbol = script->inlined.items[--script->inlined.count];
        vector_push(&script->scopes, inlined_scope_of(script, symbol, frame->module, tier));
    }
    struct location_record location = {
        .address = frame->address,
        .tier = tier,
        .problem = is_unnamed ? builder_unnamed_problem(script->builder) : 0,
        .scopes = {script->scopes.items, script->scopes.count}};
    return builder_location(script->builder, &location);
}

/* perf marks a physical frame as inlined, too, where its symbol has another name than its debug
 * information. No frame at the same address follows then, and its module is not told. */
static void release_inlined(struct script *script)
{
    vector_each (symbol, &script->inlined) {
        struct scope scope = inlined_scope_of(script, *symbol, NULL, TIER_NATIVE);
        struct location_record location = {
            .address = script->inlined_address,
            .tier = script->inlined_address >= KERNEL_ADDRESSES ? TIER_KERNEL : TIER_NATIVE,
            .scopes = {&scope, 1}};
        vector_push(&script->locations, builder_location(script->builder, &location));
        free(*symbol);
    }
    script->inlined.count = 0;
}

static bool read_frame(struct script *script, char *line)
{
    uint32_t number = script->inlined.count ? 0 : interner_add_text(&script->frame_lines, line);
    if (number >= script->line_locations.count)
        vector_resize(&script->line_locations, number + 1);
    uint32_t location = number ? script->line_locations.items[number] : 0;
    struct script_frame frame;
    if (!location && !script_frame_parse(line, &frame))
        return false;
    if (!location && frame.address != script->inlined_address)
        release_inlined(script);
    if (!location && frame.module && strcmp(frame.module, "inlined") == 0) {
        vector_push(&script->inlined, text_copy(frame.symbol));
        script->inlined_address = frame.address;
        return true;
    }
    location = location ? location : locate(script, &frame);
    script->line_locations.items[number] = location;
    vector_push(&script->locations, location);
    return true;
}

static void end_sample(struct script *script)
{
    if (!script->has_sample)
        return;
    release_inlined(script);
    struct sample_record *sample = &script->sample;
    if (script->locations.count == USUAL_CHAIN_LIMIT)
        sample->flags = SAMPLE_TRUNCATED;
    while (script->locations.count)
        sample->stack = builder_stack(script->builder, sample->stack,
                                      script->locations.items[--script->locations.count]);
    builder_add_sample(script->builder, sample);
    script->has_sample = false;
}

/* A thread has its starter's name until it executes a program, or names itself. */
static uint32_t find_thread(struct script *script, const struct script_header *header)
{
    uint32_t thread = builder_thread(script->builder, header->pid, header->tid, header->command);
    uint32_t command = interner_add_text(&script->commands, header->command);
    if (map_get(&script->thread_commands, thread) != command)
        builder_rename_thread(script->builder, header->pid, header->tid, header->command);
    map_put(&script->thread_commands, thread, command);
    return thread;
}

static void begin_sample(struct script *script, const struct script_header *header)
{
    struct builder *builder = script->builder;
    builder->is_timeless = !header->has_time;
    if (!builder->threads.count)
        builder_run(builder, "perf script", NULL, header->time, 0);
    const char *name = header->event ? header->event : "samples";
    bool counts_time = header->period && (text_starts_with(name, "cpu-clock") ||
                                          text_starts_with(name, "task-clock"));
    struct event_record event = {0, name, counts_time ? "nanoseconds" : "events",
                                 MAX(header->period, 1), 0};
    script->sample = (struct sample_record){
        .time = header->time,
        .thread = find_thread(script, header),
        .event = builder_event(builder, &event),
        .period = event.period,
    };
    script->has_sample = true;
    script->has_header_frame = header->frame && read_frame(script, header->frame);
}

static void read_chain_line(struct script *script, char *line)
{
    size_t before = script->locations.count;
    if (!read_frame(script, line)) {
        text_lines_skip(&script->lines, "it is no frame");
    } else if (script->has_header_frame && before) {
        /* That was the address of some data. */
        uint32_t *locations = script->locations.items;
        memmove(locations, locations + 1, --script->locations.count * sizeof *locations);
        script->has_header_frame = false;
    }
}

static void read_line(struct script *script, char *line)
{
    struct script_header header;
    if (!*line || line[0] == '#' || text_starts_with(line, OTHER_RECORD))
        return;
    if (script_header_parse(line, &header)) {
        end_sample(script);
        if (!text_starts_with(header.event ? header.event : header.rest, OTHER_RECORD))
            begin_sample(script, &header);
    } else if (!script->has_sample) {
        text_lines_skip(&script->lines, "it does not start a sample");
    } else if (line[0] != ' ' && line[0] != '\t') {
        end_sample(script);
        text_lines_skip(&script->lines, "it does not start a sample");
    } else {
        read_chain_line(script, line);
    }
}

static struct error *read_script(struct source *source, struct builder *builder)
{
    struct script script = {.builder = builder, .lines.source = source};
    for (char *line; !builder->error && (line = text_lines_next(&script.lines));)
        read_line(&script, line);
    end_sample(&script);
    AUTO_FREE char *skipped = text_lines_describe_skipped(&script.lines);
    if (skipped)
        builder_warn(builder, skipped, "Run `perf script` without -F, or open perf.data itself.");
    text_lines_free(&script.lines);
    vector_free(&script.locations);
    vector_free(&script.inlined);
    vector_free(&script.scopes);
    vector_free(&script.line_locations);
    interner_free(&script.frame_lines);
    interner_free(&script.inlined_symbols);
    vector_free(&script.sightings);
    interner_free(&script.commands);
    map_free(&script.thread_commands);
    return NULL;
}

const struct importer perf_script_importer = {true, recognise, read_script};
