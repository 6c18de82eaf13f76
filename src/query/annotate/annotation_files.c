#include "query/annotate/annotation_parts.h"

/* No runtime says where a function ends, and some count its start from its first statement. */
#define LINES_AROUND 1

static struct line_range find_extent(const struct annotating *work, uint32_t function,
                                     const struct annotated_file *file)
{
    struct line_range range = work->extents[function];
    vector_each (line, &file->lines)
        line_range_widen(&range, line->line);
    return line_range_around(range, LINES_AROUND, file->source->line_starts.count);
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
    add_lines_between(own, find_extent(work, annotation->function, own));
}
