#include "query/annotate/extents.h"

void line_range_widen(struct line_range *range, uint32_t line)
{
    if (line)
        *range = (struct line_range){range->last ? MIN(range->first, line) : line,
                                     MAX(range->last, line)};
}

struct line_range line_range_around(struct line_range range, uint32_t margin, size_t line_count)
{
    if (!range.last)
        return range;
    return (struct line_range){range.first > margin ? range.first - margin : 1,
                               MIN((size_t)range.last + margin, line_count)};
}

struct line_range *function_extents_make(const struct profile *profile)
{
    const struct profile_function *functions = profile->functions.items;
    struct line_range *extents = allocate_zeroed(profile->functions.count, sizeof *extents);
    for (size_t function = 1; function < profile->functions.count; function++)
        line_range_widen(&extents[function], functions[function].line);
    for (uint32_t code = 1; code < profile->code.count; code++) {
        vector_each (span, &code_details_find(profile, code)->spans) {
            for (size_t i = 0; i < span->scope_count; i++) {
                const struct line_scope *scope = &span->scopes[i];
                if (scope->file == functions[scope->function].file)
                    line_range_widen(&extents[scope->function], scope->line);
            }
        }
    }
    return extents;
}
