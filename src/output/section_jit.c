#include <inttypes.h>

#include "base/buffer.h"
#include "output/activity.h"
#include "output/tier_findings.h"
#include "query/compilations.h"

#define USUAL_RECOMPILED 5

static void write_compilers(const struct compilations *compilations, struct terminal *terminal)
{
    static const struct column columns[] = {{"Methods", .right = true},
                                            {"Code", .right = true},
                                            {.title = "Tier"},
                                            {"Compiler", .fit = FIT_NAME},
                                            {0}};
    CLEANUP(table_free) struct table table = {.columns = columns};
    vector_each (total, &compilations->compilers) {
        table_add(&table, STYLE_PLAIN, units_count(total->methods).text);
        table_add(&table, STYLE_PLAIN, units_size(total->bytes).text);
        table_add(&table, style_of_tier(total->tier), tier_name(total->tier));
        table_add(&table, STYLE_PLAIN, total->compiler);
    }
    table_print(&table, terminal);
}

static void add_recompiled(struct table *table, const struct report *report,
                           const struct recompiled *entry)
{
    const struct profile_function *function = entry->function;
    CLEANUP(buffer_free) struct buffer tiers = {0};
    for (enum tier tier = 0; tier < TIER_COUNT; tier++) {
        if (entry->by_tier[tier])
            buffer_add_format(&tiers, "%s%" PRIu64 " %s", tiers.size ? ", " : "",
                              entry->by_tier[tier], tier_name(tier));
    }
    table_add(table, STYLE_PLAIN, units_count(entry->compilations).text);
    table_add(table, STYLE_PLAIN, units_size(entry->bytes).text);
    table_add(table, STYLE_PLAIN, function->shown_name);
    table_add(table, STYLE_PLAIN, buffer_text(&tiers));
    table_add_place(table, function->module, function->file, function->line, report->verbose);
}

static void write_recompiled(const struct report *report, const struct compilations *compilations,
                             struct terminal *terminal)
{
    static const struct column columns[] = {
        {"  Times", .right = true},
        {"Code", .right = true, .optional = 3},
        {"Most recompiled", .fit = FIT_NAME},
        {"As", .optional = 2},
        {"Where", .fit = FIT_END, .optional = 1},
        {0},
    };
    size_t count = compilations->recompiled.count;
    size_t shown = report->verbose ? count : MIN(count, USUAL_RECOMPILED);
    CLEANUP(table_free) struct table table = {.columns = columns};
    for (size_t i = 0; i < shown; i++)
        add_recompiled(&table, report, &compilations->recompiled.items[i]);
    terminal_end_line(terminal);
    table_print(&table, terminal);
    put_more(terminal, count - shown);
}

void jit_write_text(const struct report *report, struct terminal *terminal)
{
    CLEANUP(compilations_free) struct compilations compilations;
    compilations_make(report->selection, &compilations);
    terminal_title(terminal, "JIT");
    if (compilations.methods)
        terminal_words(terminal, STYLE_PLAIN, "%s method%s compiled, to %s of code",
                       units_count(compilations.methods).text, plural(compilations.methods),
                       units_size(compilations.bytes).text);
    else
        terminal_words(terminal, STYLE_PLAIN, "no compilation was seen");
    put_compile_time(terminal, report);
    terminal_end_line(terminal);
    if (!report->is_brief)
        put_coverage(terminal, report, ACTIVITY_COMPILE);
    if (report->lists_all && compilations.methods && !report_watches(report, ACTIVITY_COMPILE)) {
        terminal_title(terminal, "");
        put_unwatched(terminal, report, ACTIVITY_COMPILE);
    }
    write_compilers(&compilations, terminal);
    if (compilations.recompiled.count)
        write_recompiled(report, &compilations, terminal);
    put_slowest_compiled(terminal, report);
    put_deoptimised(terminal, report);
}

void jit_write_json(const struct report *report, struct json *json)
{
    CLEANUP(compilations_free) struct compilations compilations;
    compilations_make(report->selection, &compilations);
    json_number(json, "compiled_methods", compilations.methods);
    json_number(json, "code_bytes", compilations.bytes);
    json_open_list(json, "tiers");
    vector_each (total, &compilations.compilers) {
        json_open_object(json, NULL);
        json_text(json, "tier", tier_name(total->tier));
        json_text(json, "compiler", total->compiler);
        json_number(json, "compiled_methods", total->methods);
        json_number(json, "code_bytes", total->bytes);
        json_close_object(json);
    }
    json_close_list(json);
    json_open_list(json, "recompiled");
    vector_each (entry, &compilations.recompiled) {
        json_open_object(json, NULL);
        json_function(json, entry->function);
        json_number(json, "compilations", entry->compilations);
        json_number(json, "code_bytes", entry->bytes);
        json_tiers(json, "tiers", entry->by_tier);
        json_close_object(json);
    }
    json_close_list(json);
    json_compile_time(json, report);
    json_deoptimised(json, report);
}
