#include <string.h>

#include "query/annotate/annotation_parts.h"
#include "query/pattern.h"

/* A whole name means that function alone, though it be a part of other names. */
static void prefer_whole_names(const struct profile *profile, const char *pattern,
                               struct annotations *annotations)
{
    size_t kept = 0;
    vector_each (annotation, &annotations->all) {
        const struct profile_function *function = &profile->functions.items[annotation->function];
        if (strcmp(function->name, pattern) == 0 || strcmp(function->shown_name, pattern) == 0)
            annotations->all.items[kept++] = *annotation;
    }
    if (kept)
        annotations->all.count = kept;
}

static int compare_annotations(const void *left, const void *right)
{
    const struct annotation *a = left;
    const struct annotation *b = right;
    if (a->cost.self != b->cost.self)
        return COMPARE(b->cost.self, a->cost.self);
    if (a->cost.total != b->cost.total)
        return COMPARE(b->cost.total, a->cost.total);
    return COMPARE(a->function, b->function);
}

/* `chosen` is NULL for all. */
static void weigh_functions(const struct annotating *work, const bool *chosen,
                            struct annotations *annotations)
{
    CLEANUP(visits_free) struct visits visits = {0};
    for (uint32_t stack = 1; stack < work->profile->stacks.count; stack++) {
        uint32_t function = profile_stack_frame(work->profile, stack)->function;
        const struct stack_weight *weight = &work->weights[stack];
        if (weight->total && (!chosen || chosen[function]))
            vector_push(&visits.all, (struct visit){function, weight->own, weight});
    }
    visits_sort(&visits);
    for (size_t next = 0; next < visits.all.count;) {
        struct annotation annotation = {.function = visits.all.items[next].key};
        annotation.cost = visits_take(&visits, &next, annotation.function);
        vector_push(&annotations->all, annotation);
    }
    vector_sort(&annotations->all, compare_annotations);
}

static struct error *choose_functions(const struct annotating *work,
                                      struct annotations *annotations)
{
    const char *pattern = work->options->pattern;
    AUTO_FREE bool *chosen = NULL;
    if (pattern)
        TRY(pattern_choose(pattern, PATTERN_FUNCTION, work->profile, &chosen));
    weigh_functions(work, chosen, annotations);
    if (!annotations->all.count)
        return error_with_fix(
            pattern ? error_new("no sample is in a function that matches '%s'", pattern)
                    : error_new("there are no samples"),
            "See 'jitsight report' for those that have some, or record longer.");
    if (pattern)
        prefer_whole_names(work->profile, pattern, annotations);
    size_t count = MIN(annotations->all.count, work->options->limit);
    annotations->left_out = pattern ? annotations->all.count - count : 0;
    annotations->all.count = count;
    return NULL;
}

static void annotate(struct annotating *work, struct annotation *annotation)
{
    for (uint32_t stack = 1; stack < work->profile->stacks.count; stack++) {
        if (work->weights[stack].total &&
            profile_stack_frame(work->profile, stack)->function == annotation->function)
            vector_push(&work->stacks, stack);
    }
    if (!work->options->without_lines)
        annotation_add_files(work, annotation);
    if (!work->options->without_code)
        annotation_add_listings(work, annotation);
    vector_free(&work->stacks);
}

struct error *annotations_make(const struct selection *selection,
                               const struct annotate_options *options,
                               struct annotations *annotations)
{
    *annotations = (struct annotations){
        .selection = selection,
        .sources = {.profile = selection->profile, .options = &options->sources}};
    AUTO_FREE struct stack_weight *weights = stack_weights_make(selection);
    AUTO_FREE struct line_range *extents = function_extents_make(selection->profile);
    struct annotating work = {.profile = selection->profile,
                              .options = options,
                              .weights = weights,
                              .extents = extents,
                              .sources = &annotations->sources};
    TRY(choose_functions(&work, annotations));
    vector_each (annotation, &annotations->all)
        annotate(&work, annotation);
    return NULL;
}

static void annotation_free(struct annotation *annotation)
{
    vector_each (file, &annotation->files)
        vector_free(&file->lines);
    vector_each (listing, &annotation->listings) {
        vector_free(&listing->rows);
        disassembly_free(&listing->disassembly);
    }
    vector_free(&annotation->files);
    vector_free(&annotation->listings);
}

void annotations_free(struct annotations *annotations)
{
    vector_each (annotation, &annotations->all)
        annotation_free(annotation);
    vector_free(&annotations->all);
    sources_free(&annotations->sources);
}
