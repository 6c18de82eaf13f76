#include "query/annotate/annotation_parts.h"

/* No runtime says where a function ends, and some count its start from its first statement. */
#define LINES_AROUND 1

struct line_range {
    uint32_t first;
    uint32_t last; /* 0 if it is empty */
};

static void widen(struct line_range *range, uint32_t line)
{
    if (line)
        *range = (struct line_range){range->last ? MIN(range->first, line) : line,
                                     MAX(range->last, line)};
}

static void widen_by_code(struct line_range *range, const struct profile *profile,
                          uint32_t function, uint32_t code)
{
    const char *file = profile->functions.items[function].file;
    vector_each (span, &code_details_find(profile, code)->spans) {
        for (size_t i = 0; i < span->scope_count; i++) {
            if (span->scopes[i].function == function && span->scopes[i].file == file)
                widen(range, span->scopes[i].line);
        }
    }
}

static struct line_range find_extent(const struct profile *profile, uint32_t function,
                                     const struct annotated_file *file)
{
    struct line_range range = {0};
    widen(&range, profile->functions.items[function].line);
    vector_each (line, &file->lines)
        widen(&range, line->line);
    for (uint32_t code = 1; code < profile->code.count; code++)
        widen_by_code(&range, profile, function, code);
    if (!range.last)
        return range;
    return (struct line_range){
        range.first > LINES_AROUND ? range.first - LINES_AROUND : 1,
        MIN((size_t)range.last + LINES_AROUND, file->source->line_starts.count)};
}

static int compare_lines(const void *a, const void *b)
{
    return COMPARE(((const struct annotated_line *)a)->line,
                   ((const struct annotated_line *)b)->line);
}

static void add_lines_between(struct annotated_file *file, struct line_range range)
{
    size_t with_cost = file->lines.count;
    size_t next = 0;
    for (uint32_t line = MAX(range.first, 1); line <= range.last; line++) {
        if (next < with_cost && file->lines.items[next].line == line)
            next++;
        else
            vector_push(&file->lines, (struct annotated_line){.line = line});
    }
    vector_sort(&file->lines, compare_lines);
}

/* From 1. */
static uint32_t file_number(struct annotating *work, struct annotation *annotation,
                            struct map *numbers, const char *path)
{
    if (!map_get(numbers, (uintptr_t)path)) {
        vector_push(&annotation->files,
                    (struct annotated_file){.source = sources_find(work->sources, path)});
        map_put(numbers, (uintptr_t)path, annotation->files.count);
    }
    return map_get(numbers, (uintptr_t)path);
}

void annotation_add_files(struct annotating *work, struct annotation *annotation)
{
    const struct profile *profile = work->profile;
    CLEANUP(map_free) struct map numbers = {0};
    CLEANUP(visits_free) struct visits visits = {0};
    file_number(work, annotation, &numbers, profile->functions.items[annotation->function].file);
    vector_each (stack, &work->stacks) {
        const struct profile_frame *frame = profile_stack_frame(profile, *stack);
        const struct stack_weight *weight = &work->weights[*stack];
        uint32_t file = frame->line ? file_number(work, annotation, &numbers, frame->file) : 0;
        vector_push(&visits.all, (struct visit){map_pair(file, frame->line), weight->own, weight});
    }
    visits_sort(&visits);
    size_t next = 0;
    annotation->without_line = visits_take(&visits, &next, 0);
    while (next < visits.all.count) {
        uint64_t key = visits.all.items[next].key;
        struct annotated_line line = {(uint32_t)key, visits_take(&visits, &next, key)};
        vector_push(&annotation->files.items[(key >> 32) - 1].lines, line);
    }
    struct annotated_file *own = annotation->files.items;
    add_lines_between(own, find_extent(profile, annotation->function, own));
}
