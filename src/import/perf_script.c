#include "import/perf_script.h"

#include "base/text.h"
#include "binary/symbol_name.h"
#include "import/perf_script_line.h"
#include "import/text_source.h"
#include "profile/profile.h"

#define LINES_TO_JUDGE 20
#define KERNEL_ADDRESSES UINT64_C(0xffff800000000000)
#define INLINE_ARROW "->"

struct script {
    struct builder *builder;
    struct text_lines lines;
    struct sample_record sample;
    bool has_sample;
    VECTOR(uint32_t) locations;   /* of that sample, from the innermost outwards */
    VECTOR(struct scope) inlined; /* that wait for their physical frame, likewise */
    VECTOR(struct scope) scopes;
    struct interner frame_lines; /* most lines are repeated, and need no parsing */
    VECTOR(uint32_t) line_locations;
};

static bool recognise(struct cursor head)
{
    CLEANUP(buffer_free) struct buffer line = {0};
    for (size_t i = 0; i < LINES_TO_JUDGE && text_head_next_line(&head, &line); i++) {
        struct script_header header;
        if (script_header_parse(buffer_text(&line), &header) && !strchr(header.command, ';'))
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
    while (script->inlined.count)
        vector_push(&script->scopes, script->inlined.items[--script->inlined.count]);
    struct location_record location = {
        .address = frame->address,
        .tier = tier,
        .problem = is_unnamed ? builder_unnamed_problem(script->builder) : 0,
        .scopes = {script->scopes.items, script->scopes.count}};
    return builder_location(script->builder, &location);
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
    if (!location && frame.module && strcmp(frame.module, "inlined") == 0) {
        vector_push(&script->inlined, scope_of(script, frame.symbol, NULL, TIER_NATIVE));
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
    /* perf marks a whole chain as inlined where it has no symbol for the physical frame. */
    vector_each (scope, &script->inlined) {
        struct location_record location = {.tier = TIER_NATIVE, .scopes = {scope, 1}};
        vector_push(&script->locations, builder_location(script->builder, &location));
    }
    struct sample_record *sample = &script->sample;
    while (script->locations.count)
        sample->stack = builder_stack(script->builder, sample->stack,
                                      script->locations.items[--script->locations.count]);
    builder_add_sample(script->builder, sample);
    script->inlined.count = 0;
    script->has_sample = false;
}

static void begin_sample(struct script *script, const struct script_header *header)
{
    struct builder *builder = script->builder;
    if (!builder->threads.count)
        builder_run(builder, "perf script", NULL, header->time, 0);
    const char *name = header->event ? header->event : "samples";
    bool counts_time = header->period && (text_starts_with(name, "cpu-clock") ||
                                          text_starts_with(name, "task-clock"));
    struct event_record event = {0, name, counts_time ? "nanoseconds" : "events",
                                 MAX(header->period, 1), 0};
    script->sample = (struct sample_record){
        .time = header->time,
        .thread = builder_thread(builder, header->pid, header->tid, header->command),
        .event = builder_event(builder, &event),
        .period = event.period,
    };
    script->has_sample = true;
    /* Without call chains, the one frame stands here. A tracepoint has its fields instead. */
    if (text_ends_with(header->rest, ")"))
        read_frame(script, header->rest);
}

static void read_line(struct script *script, char *line)
{
    struct script_header header;
    if (!*line || line[0] == '#')
        return;
    if (script_header_parse(line, &header)) {
        end_sample(script);
        if (header.event || !text_starts_with(header.rest, "PERF_RECORD_"))
            begin_sample(script, &header);
    } else if (!script->has_sample) {
        text_lines_skip(&script->lines, "it does not start a sample");
    } else if (line[0] != ' ' && line[0] != '\t') {
        end_sample(script);
        text_lines_skip(&script->lines, "it does not start a sample");
    } else if (!read_frame(script, line)) {
        text_lines_skip(&script->lines, "it is no frame");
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
    return NULL;
}

const struct importer perf_script_importer = {true, recognise, read_script};
