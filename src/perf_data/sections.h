/* The start of a perf.data, and the sections that it points at, some of which follow the records.
 */
#pragma once

#include "base/source.h"
#include "perf_data/header.h"

struct perf_extent {
    uint64_t records_end; /* UINT64_MAX if they go on to the end of the source */
    bool is_unfinished;   /* a file that lacks its last sections */
};

bool perf_sections_recognise(struct cursor head);

/* Leaves the source at the first record. */
struct error *perf_sections_read(struct source *source, struct perf_header *header,
                                 struct perf_extent *extent);
