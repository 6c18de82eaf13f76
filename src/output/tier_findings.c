#include "output/tier_findings.h"

#define BRIEF_FINDINGS 3

void put_process_among_others(struct terminal *terminal, const struct report *report,
                              const struct tier_history *history, uint32_t process)
{
    if (history->processes[process].samples < history->samples)
        put_process(terminal, &report->profile->processes.items[process]);
}

void json_function(struct json *json, const struct profile_function *function)
{
    json_row_identity(json, &(struct row){.name = function->shown_name,
                                          .module = function->module,
                                          .file = function->file,
                                          .line = function->line});
}

static void put_never_optimised(struct terminal *terminal, const struct process_history *process,
                                const struct function_history *function)
{
    terminal_words(terminal, STYLE_PLAIN,
                   "%s samples, %s of those in managed code, from %s to %s; the run optimised %s "
                   "other function%s.",
                   units_count(function->slow_samples).text,
                   percent_text(function->slow_samples, process->samples).text,
                   units_time(function->first_slow).text, units_time(function->last_slow).text,
                   units_count(process->optimised).text, plural(process->optimised));
}

static void put_recompiled(struct terminal *terminal, const struct process_history *process,
                           const struct finding *finding)
{
    const struct tier_step *step = finding->step;
    const struct deoptimisations *undone = &finding->deoptimisations;
    terminal_words(terminal, STYLE_PLAIN,
                   "%s times by %s, the last at %s; it has %s of the samples in managed code",
                   units_count(step->count).text,
                   *step->compiler ? step->compiler : "the optimiser",
                   units_time(step->last_time).text,
                   percent_text(finding->function->samples, process->samples).text);
    if (undone->of_function)
        terminal_words(terminal, STYLE_PLAIN, "; deoptimised %s time%s%s%s",
                       units_count(undone->of_function).text, plural(undone->of_function),
                       *undone->reason ? ", last for: " : "", undone->reason);
    else if (undone->nameless)
        terminal_words(terminal, STYLE_PLAIN,
                       "; the process had %s deoptimisation%s, of functions that it does not name",
                       units_count(undone->nameless).text, plural(undone->nameless));
    terminal_words(terminal, STYLE_PLAIN, ".");
}

static void put_warming_up(struct terminal *terminal, const struct process_history *process)
{
    terminal_words(terminal, STYLE_PLAIN,
                   "In the last quarter, from %s, %s of %s samples in managed code ran "
                   "unoptimised, and %s of the %s optimised functions became so.",
                   units_time(process->tail_start).text,
                   percent_text(process->slow_in_tail, process->tail_samples).text,
                   units_count(process->tail_samples).text,
                   units_count(process->optimised_in_tail).text,
                   units_count(process->optimised).text);
}

static void put_finding(struct terminal *terminal, const struct report *report,
                        const struct tier_history *history, const struct finding *finding)
{
    static const char *const titles[] = {
        [FINDING_NEVER_OPTIMISED] = "Hot but never optimised: ",
        [FINDING_RECOMPILED] = "Compiled again and again: ",
        [FINDING_WARMING_UP] = "Still warming up when the run ended",
    };
    const struct process_history *process = &history->processes[finding->process];
    terminal_tab(terminal, INDENT);
    terminal_words(terminal, STYLE_WARNING, "%s", titles[finding->kind]);
    if (finding->function)
        terminal_words(terminal, STYLE_BOLD, "%s",
                       report->profile->functions.items[finding->function->function].shown_name);
    put_process_among_others(terminal, report, history, finding->process);
    terminal_end_line(terminal);
    terminal_tab(terminal, (size_t)2 * INDENT);
    if (!finding->function)
        put_warming_up(terminal, process);
    else if (finding->kind == FINDING_RECOMPILED)
        put_recompiled(terminal, process, finding);
    else
        put_never_optimised(terminal, process, finding->function);
    terminal_end_line(terminal);
}

static bool has_missed_start(const struct report *report, const struct tier_history *history)
{
    for (size_t i = 1; i < report->profile->processes.count; i++) {
        if (history->processes[i].samples && history->processes[i].missed_start)
            return true;
    }
    return false;
}

/* So that no finding is not taken for a clean bill. */
static void put_blind_spot(struct terminal *terminal, const struct report *report,
                           const struct tier_history *history)
{
    const char *cause = NULL;
    if (!history->has_times)
        cause = "These are no timed samples, so there is no history, and nothing is looked for.";
    else if (has_missed_start(report, history))
        cause = "Sampling began after the program did: code that was there is dated by when it "
                "was found, and no function is called never optimised.";
    if (!cause)
        return;
    terminal_tab(terminal, INDENT);
    terminal_words(terminal, STYLE_DIM, "%s", cause);
    terminal_end_line(terminal);
}

void put_findings(struct terminal *terminal, const struct report *report,
                  const struct tier_history *history)
{
    CLEANUP(findings_free) struct findings findings;
    findings_make(report->selection, history, &findings);
    size_t shown = report_rows_shown(report, findings.all.count, BRIEF_FINDINGS);
    for (size_t i = 0; i < shown; i++)
        put_finding(terminal, report, history, &findings.all.items[i]);
    put_more(terminal, findings.all.count - shown);
    if (!report->is_brief)
        put_blind_spot(terminal, report, history);
}

static void json_recompiled(struct json *json, const struct finding *finding)
{
    json_text(json, "compiler", finding->step->compiler);
    json_number(json, "compilations", finding->step->count);
    json_number(json, "last_ns", finding->step->last_time);
    if (!finding->deoptimisations.are_watched)
        return;
    json_number(json, "deoptimisations", finding->deoptimisations.of_function);
    json_text(json, "reason", finding->deoptimisations.reason);
    json_number(json, "nameless_deoptimisations", finding->deoptimisations.nameless);
}

static void json_evidence(struct json *json, const struct process_history *process,
                          const struct finding *finding)
{
    json_number(json, "optimised_functions", process->optimised);
    if (!finding->function) {
        json_number(json, "from_ns", process->tail_start);
        json_number(json, "managed_samples", process->tail_samples);
        json_number(json, "samples", process->slow_in_tail);
        json_number(json, "newly_optimised", process->optimised_in_tail);
        return;
    }
    json_number(json, "managed_samples", process->samples);
    json_number(json, "samples", finding->function->samples);
    if (finding->kind == FINDING_RECOMPILED) {
        json_recompiled(json, finding);
    } else {
        json_number(json, "from_ns", finding->function->first_slow);
        json_number(json, "last_ns", finding->function->last_slow);
    }
}

void json_findings(struct json *json, const struct report *report,
                   const struct tier_history *history)
{
    const struct profile *profile = report->profile;
    CLEANUP(findings_free) struct findings findings;
    findings_make(report->selection, history, &findings);
    json_bool(json, "whole_history", history->has_times && !has_missed_start(report, history));
    json_open_list(json, "findings");
    vector_each (finding, &findings.all) {
        json_open_object(json, NULL);
        json_text(json, "kind", finding_kind_names[finding->kind]);
        if (finding->function)
            json_function(json, &profile->functions.items[finding->function->function]);
        json_process(json, &profile->processes.items[finding->process]);
        json_evidence(json, &history->processes[finding->process], finding);
        json_close_object(json);
    }
    json_close_list(json);
}
