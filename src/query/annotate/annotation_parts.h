/* What the makers of an annotation's parts share. */
#pragma once

#include "query/annotate/annotation.h"
#include "query/annotate/extents.h"

struct annotating {
    const struct profile *profile;
    const struct annotate_options *options;
    const struct stack_weight *weights;
    const struct line_range *extents;
    struct sources *sources;
    VECTOR(uint32_t) stacks; /* with weight, whose innermost frame is the function's */
    uint64_t bytes_decoded;
};

void annotation_add_files(struct annotating *work, struct annotation *annotation);
void annotation_add_listings(struct annotating *work, struct annotation *annotation);
