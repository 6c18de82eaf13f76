/* Annotations, for people and for scripts. */
#pragma once

#include <stdio.h>

#include "query/annotate/annotation.h"

/* Without `verbose`, long stretches that have no samples are left out. */
void annotations_write_text(FILE *out, struct annotations *annotations,
                            const struct annotate_options *options, bool verbose);

void annotations_write_json(FILE *out, struct annotations *annotations,
                            const struct annotate_options *options);
