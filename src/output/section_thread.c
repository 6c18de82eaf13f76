#include <inttypes.h>

#include "output/section.h"
#include "query/threads.h"

static size_t count_processes(const struct thread_totals *threads)
{
    CLEANUP(map_free) struct map pids = {0};
    vector_each (total, &threads->all)
        map_put(&pids, total->process->pid, true);
    return pids.count;
}

/* Shares of the thread's own samples. */
static void add_states(struct table *table, const struct thread_total *total, bool is_wall)
{
    const struct state_split *split = &total->states;
    for (size_t state = 0; state < THREAD_STATE_COUNT; state++)
        table_add(table, STYLE_PLAIN,
                  is_wall ? percent_text(split->states[state], total->samples).text : "");
    table_add(table, STYLE_DIM, split->calls.count ? split->calls.items[0].call : "");
}

static void add_thread(struct table *table, const struct report *report,
                       const struct thread_total *total)
{
    enum tier tier = largest_tier(total->tiers);
    table_add(table, STYLE_PLAIN,
              percent_text(total->weight, report->selection->totals.weight).text);
    table_add(table, STYLE_DIM, samples_text(report->selection, total->samples).text);
    add_states(table, total, selection_is_wall(report->selection));
    table_add(table, style_of_tier(tier), total->samples && tier ? tier_name(tier) : "");
    table_add(table, STYLE_PLAIN, total->thread->name);
    table_add_format(table, STYLE_DIM, "%" PRIu64, total->thread->tid);
    table_add(table, STYLE_PLAIN, total->process->name);
    table_add_format(table, STYLE_DIM, "%" PRIu64, total->process->pid);
}

void thread_write_text(const struct report *report, struct terminal *terminal)
{
    static const struct column columns[] = {
        {"Share", .right = true},
        {"Samples", .right = true},
        {"Running", .right = true},
        {"Runnable", .right = true, .optional = 4},
        {"Blocked", .right = true},
        {"Most in", .optional = 3},
        {"Mostly", .optional = 1},
        {"Thread", .fit = FIT_NAME},
        {"TID", .right = true},
        {"Process", .fit = FIT_START, .optional = 2},
        {"PID", .right = true, .optional = 2},
        {0},
    };
    CLEANUP(thread_totals_free) struct thread_totals threads;
    thread_totals_make(report->selection, &threads);
    size_t processes = count_processes(&threads);
    terminal_title(terminal, "Threads");
    terminal_words(terminal, STYLE_PLAIN, "%s in %s process%s", units_count(threads.all.count).text,
                   units_count(processes).text, processes == 1 ? "" : "es");
    if (report->selection->totals.samples < report->selection->totals.of_event) {
        terminal_words(terminal, STYLE_PLAIN, ", with ");
        put_sample_count(terminal, report->selection);
    }
    terminal_end_line(terminal);

    CLEANUP(table_free) struct table table = {.columns = columns};
    size_t hidden = 0;
    vector_each (total, &threads.all) {
        if (total->weight >= report->least)
            add_thread(&table, report, total);
        else
            hidden++;
    }
    table_print(&table, terminal);
    put_hidden(terminal, report, hidden, "thread");
}

void thread_write_json(const struct report *report, struct json *json)
{
    CLEANUP(thread_totals_free) struct thread_totals threads;
    thread_totals_make(report->selection, &threads);
    json_open_list(json, "threads");
    vector_each (total, &threads.all) {
        if (total->weight < report->least)
            continue;
        json_open_object(json, NULL);
        json_text(json, "name", total->thread->name);
        json_number(json, "tid", total->thread->tid);
        json_text(json, "process", total->process->name);
        json_number(json, "pid", total->process->pid);
        json_text(json, "command", total->process->command);
        json_number(json, "samples", total->samples);
        json_number(json, "weight", total->weight);
        json_tiers(json, "tiers", total->tiers);
        if (selection_is_wall(report->selection))
            json_states(json, &total->states);
        json_close_object(json);
    }
    json_close_list(json);
}
