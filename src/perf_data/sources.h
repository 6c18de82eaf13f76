/* perf's events as ours. */
#pragma once

#include "perf_data/header.h"
#include "record/journal.h"

/* False for one that perf opened only to hear of mappings and tasks. */
bool perf_source_takes_samples(const struct perf_source *source);

/* Gives it its id. */
void perf_source_write(const struct perf_header *header, struct perf_source *source,
                       struct journal *journal);
