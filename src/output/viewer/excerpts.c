#include "output/viewer/excerpts.h"

#include <string.h>

#include "query/annotate/extents.h"

/* Room for a function's head and its end, of which line tables say nothing. */
#define MARGIN 3
/* A longer one, such as a script that holds all others, has only the lines near its samples. */
#define LONGEST_WHOLE_FUNCTION 1500

/* Lines for the function of that rank. */
struct wish_for_lines {
    const char *file;
    struct line_range range;
    uint32_t margin;
    uint32_t rank;
};

struct gathering {
    const struct profile *profile;
    uint32_t *ranks;            /* by function, from 1; 0 if it is not asked for */
    struct line_range *extents; /* by function */
    VECTOR(struct wish_for_lines) wishes;
};

static void wish_for(struct gathering *work, uint32_t function, const char *file,
                     struct line_range range, uint32_t margin)
{
    if (work->ranks[function] && *file)
        vector_push(&work->wishes,
                    (struct wish_for_lines){file, range, margin, work->ranks[function]});
}

static void wish_for_sampled(struct gathering *work)
{
    vector_each (frame, &work->profile->frames) {
        if (!frame->line)
            continue;
        wish_for(work, frame->function, frame->file, (struct line_range){frame->line, frame->line},
                 MARGIN);
        if (frame->file == work->profile->functions.items[frame->function].file)
            line_range_widen(&work->extents[frame->function], frame->line);
    }
}

static void wish_for_inlined(struct gathering *work, uint32_t code)
{
    uint32_t function = work->profile->code.items[code].function;
    if (!work->ranks[function])
        return;
    vector_each (span, &code_details_find(work->profile, code)->spans) {
        const struct line_scope *scope = &span->scopes[span->scope_count - 1];
        wish_for(work, function, scope->file, (struct line_range){scope->line, scope->line}, 0);
    }
}

static void wish_for_extent(struct gathering *work, uint32_t function)
{
    struct line_range extent = work->extents[function];
    if (extent.last - extent.first > LONGEST_WHOLE_FUNCTION)
        extent.last = extent.first;
    wish_for(work, function, work->profile->functions.items[function].file, extent, MARGIN);
}

static int by_rank(const void *left, const void *right)
{
    return COMPARE(((const struct wish_for_lines *)left)->rank,
                   ((const struct wish_for_lines *)right)->rank);
}

static void gather_wishes(struct gathering *work, const struct viewer_keys *functions)
{
    for (size_t i = 0; i < functions->all.count; i++)
        work->ranks[functions->all.items[i]] = i + 1;
    wish_for_sampled(work);
    for (uint32_t code = 1; code < work->profile->code.count; code++)
        wish_for_inlined(work, code);
    vector_each (function, &functions->all)
        wish_for_extent(work, *function);
    vector_sort(&work->wishes, by_rank);
}

static struct excerpted_file *find_file(struct excerpts *excerpts, const char *path)
{
    if (!map_get(&excerpts->file_numbers, (uintptr_t)path)) {
        const struct source_file *source = sources_find(&excerpts->sources, path);
        bool *is_taken = allocate_zeroed(source->line_starts.count + 1, sizeof *is_taken);
        vector_push(&excerpts->files, (struct excerpted_file){source, is_taken, 0});
        map_put(&excerpts->file_numbers, (uintptr_t)path, excerpts->files.count);
    }
    return &excerpts->files.items[map_get(&excerpts->file_numbers, (uintptr_t)path) - 1];
}

/* How many bytes that adds. */
static size_t take_lines(struct excerpts *excerpts, const struct wish_for_lines *wish)
{
    struct excerpted_file *file = find_file(excerpts, wish->file);
    struct line_range range =
        line_range_around(wish->range, wish->margin, file->source->line_starts.count);
    size_t bytes = 0;
    for (uint32_t line = MAX(range.first, 1); line <= range.last; line++) {
        if (file->is_taken[line])
            continue;
        AUTO_FREE char *text = source_file_line(file->source, line);
        bytes += strlen(text) + 1;
        file->is_taken[line] = true;
        file->lines_taken++;
    }
    return bytes;
}

static void confine_sources(const struct viewer_subject *subject, struct excerpts *excerpts)
{
    *excerpts = (struct excerpts){.options = {.is_confined = true, .kits = subject->source_kits}};
    for (const char *const *path = subject->source_paths; *path; path++)
        vector_push(&excerpts->options.paths, *path);
    if (!excerpts->options.paths.count)
        vector_push(&excerpts->options.paths, ".");
    excerpts->sources =
        (struct sources){.profile = subject->profile, .options = &excerpts->options};
}

void excerpts_make(const struct viewer_subject *subject, const struct viewer_keys *functions,
                   size_t budget, struct excerpts *excerpts)
{
    const struct profile *profile = subject->profile;
    confine_sources(subject, excerpts);
    AUTO_FREE uint32_t *ranks = allocate_zeroed(profile->functions.count, sizeof *ranks);
    AUTO_FREE struct line_range *extents = function_extents_make(profile);
    struct gathering work = {.profile = profile, .ranks = ranks, .extents = extents};
    gather_wishes(&work, functions);
    size_t bytes = 0;
    size_t next = 0;
    for (size_t i = 0; i < functions->all.count && bytes < budget; i++) {
        for (; next < work.wishes.count && work.wishes.items[next].rank == i + 1; next++)
            bytes += take_lines(excerpts, &work.wishes.items[next]);
        uint32_t function = functions->all.items[i];
        struct line_range extent = line_range_around(extents[function], MARGIN, UINT32_MAX);
        vector_push(&excerpts->functions,
                    (struct excerpted_function){function, extent.first, extent.last});
    }
    vector_free(&work.wishes);
}

void excerpts_free(struct excerpts *excerpts)
{
    vector_each (file, &excerpts->files)
        free(file->is_taken);
    vector_free(&excerpts->files);
    vector_free(&excerpts->functions);
    sources_free(&excerpts->sources);
    source_options_free(&excerpts->options);
    map_free(&excerpts->file_numbers);
}
