#include "output/export/html.h"

#include "output/viewer/page.h"
#include "query/transforms.h"

/* Which threads are idle depends on the rest of the selection, so their waits stay. */
static bool leaves_samples_out(const struct query *query)
{
    return query->processes.count || query->threads.count || query->times.count ||
           query->labels.count || query->states.count || query->event;
}

static struct error *check(const struct view *view, const struct export_options *options)
{
    if (options->before && leaves_samples_out(options->query))
        return error_with_fix(error_new("a page with --before holds both profiles whole"),
                              "Leave out the options that choose samples, and choose in the page.");
    const struct profile *profiles[] = {view->selection->profile, options->before};
    return transforms_check(profiles, options->before ? 2 : 1, options->query);
}

static bool is_kept(const struct selection *selection, size_t index)
{
    const struct profile *profile = selection->profile;
    const struct profile_sample *sample = &profile->samples.items[index];
    const struct choice *choice = &selection->choice;
    if (selection->query->event && profile->contexts.items[sample->context].event != choice->event)
        return false;
    return choice->contexts[sample->context] && choice->states[sample->context] &&
           choice_count_times(choice, sample->time, profile_sample_spacing(profile, index),
                              1 + profile_sample_repeats(profile, index));
}

static void keep_samples(const struct selection *selection, struct profile *cut)
{
    const struct profile *profile = selection->profile;
    for (size_t i = 0; i < profile->samples.count; i++) {
        if (!is_kept(selection, i))
            continue;
        vector_push(&cut->samples, profile->samples.items[i]);
        if (i < profile->periods.count)
            vector_push(&cut->periods, profile->periods.items[i]);
        if (i < profile->repeats.count)
            vector_push(&cut->repeats, profile->repeats.items[i]);
    }
}

/* The others are left blank, so that every index stays. */
static void keep_stacks(const struct profile *profile, struct profile *cut)
{
    vector_resize(&cut->stacks, profile->stacks.count);
    vector_each (sample, &cut->samples) {
        for (uint32_t stack = sample->stack; stack && !cut->stacks.items[stack].frame;
             stack = profile->stacks.items[stack].parent)
            cut->stacks.items[stack] = profile->stacks.items[stack];
    }
}

static void keep_timed(const struct selection *selection, struct profile *cut)
{
    vector_each (marker, &selection->profile->markers) {
        if (selection->choice.contexts[marker->context] &&
            query_covers_time(selection->query, marker->time))
            vector_push(&cut->markers, *marker);
    }
    vector_each (reading, &selection->profile->readings) {
        if (selection->choice.processes[reading->process])
            vector_push(&cut->readings, *reading);
    }
}

static void write_selected(const struct selection *selection, struct viewer_subject subject,
                           FILE *out)
{
    /* It borrows all but these tables. */
    struct profile cut = *selection->profile;
    cut.samples = (__typeof__(cut.samples)){0};
    cut.periods = (__typeof__(cut.periods)){0};
    cut.repeats = (__typeof__(cut.repeats)){0};
    cut.stacks = (__typeof__(cut.stacks)){0};
    cut.markers = (__typeof__(cut.markers)){0};
    cut.readings = (__typeof__(cut.readings)){0};
    keep_samples(selection, &cut);
    keep_stacks(selection->profile, &cut);
    keep_timed(selection, &cut);
    subject.profile = &cut;
    subject.limits = subject.query;
    viewer_page_export(&subject, out);
    vector_free(&cut.samples);
    vector_free(&cut.periods);
    vector_free(&cut.repeats);
    vector_free(&cut.stacks);
    vector_free(&cut.markers);
    vector_free(&cut.readings);
}

static void write_html(FILE *out, struct view *view, const struct export_options *options)
{
    struct viewer_subject subject = {.profile = view->selection->profile,
                                     .before = options->before,
                                     .before_file = options->before_file,
                                     .query = options->query,
                                     .files = options->files,
                                     .source_paths = options->source_paths,
                                     .source_kits = options->source_kits};
    if (leaves_samples_out(options->query))
        write_selected(view->selection, subject, out);
    else
        viewer_page_export(&subject, out);
}

const struct exporter html_exporter = {.name = "html",
                                       .is_binary = true,
                                       .needs_details = true,
                                       .is_viewer = true,
                                       .check = check,
                                       .write = write_html};
