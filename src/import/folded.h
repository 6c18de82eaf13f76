/* Folded stacks: "a;b;c 5" on each line, or with two counts, a difference. */
#pragma once

#include "import/importer.h"

extern const struct importer folded_importer;

/* The events of a file with two counts. */
#define FOLDED_BEFORE "before"
#define FOLDED_AFTER "after"
