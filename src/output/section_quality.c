#include "output/section.h"

/* Of each kind, unless --verbose: a large program has dozens of libraries with no symbols. */
#define USUAL_PROBLEMS 5

void quality_write_text(const struct report *report, struct terminal *terminal)
{
    CLEANUP(quality_free) struct quality quality;
    quality_make(report->selection, &quality);
    terminal_title(terminal, "Quality");
    put_quality(terminal, report->selection, &quality);
    terminal_end_line(terminal);
    put_unseen_kernel(terminal, report->selection);
    put_maybe_in_focus(terminal, report->selection);

    size_t of_kind[PROBLEM_ESTIMATED + 1] = {0};
    size_t hidden = 0;
    vector_each (entry, &quality.problems) {
        enum problem_kind kind = entry->problem->kind;
        if (report->verbose || kind == PROBLEM_NOTE || of_kind[kind]++ < USUAL_PROBLEMS)
            put_problem(terminal, report->selection, entry, true);
        else
            hidden++;
    }
    if (hidden) {
        terminal_title(terminal, "");
        terminal_words(terminal, STYLE_DIM, "%s smaller problem%s hidden; --verbose shows all",
                       units_count(hidden).text, plural(hidden));
        terminal_end_line(terminal);
    }
}

void quality_write_json(const struct report *report, struct json *json)
{
    const struct selection_totals *totals = &report->selection->totals;
    CLEANUP(quality_free) struct quality quality;
    quality_make(report->selection, &quality);
    json_number(json, "total", totals->samples);
    json_number(json, "named", totals->named);
    json_number(json, "complete", totals->complete);
    json_number(json, "maybe_in_focus", totals->maybe_in_focus);
    json_number(json, "lost", quality.lost);
    json_number(json, "throttled", quality.throttled);
    json_number(json, "unseen_kernel_ns", selection_unseen_kernel_ns(report->selection));
    json_open_list(json, "problems");
    vector_each (entry, &quality.problems) {
        json_open_object(json, NULL);
        json_text(json, "kind", problem_kind_name(entry->problem->kind));
        json_text(json, "cause", entry->problem->cause);
        json_number(json, "samples", entry->samples);
        json_text(json, "fix", entry->problem->fix);
        json_close_object(json);
    }
    json_close_list(json);
}
