/*
 * perf.data, as a file or as a pipe. Its records are put in order and replayed into the recorder's
 * own subjects, so that stacks are walked and named as in a recording of ours.
 */
#pragma once

#include "import/importer.h"

extern const struct importer perf_data_importer;
