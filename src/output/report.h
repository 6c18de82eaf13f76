/* The report: sections, each in one file that writes it both as text and as JSON. */
#pragma once

#include <stdio.h>

#include "query/view.h"

enum section {
    SECTION_HEADER,
    SECTION_THREAD,
    SECTION_SAMPLE,
    SECTION_TREE,
    SECTION_CALLERS,
    SECTION_JIT,
    SECTION_TIER,
    SECTION_GC,
    SECTION_METADATA,
    SECTION_ALLOC,
    SECTION_EXCEPTION,
    SECTION_MONITOR,
    SECTION_CALL,
    SECTION_HEAPSHOT,
    SECTION_MALLOC,
    SECTION_MARKER,
    SECTION_COUNTER,
    SECTION_OVERHEAD,
    SECTION_QUALITY,
    SECTION_COUNT
};

/* By enum section, and then NULL. */
extern const char *const section_names[];

struct report_options {
    bool sections[SECTION_COUNT];
    bool by_default; /* the user has not named the sections, so those that are empty are skipped */
    bool verbose;
    bool has_min_percent;
    double min_percent;
    uint32_t tiers; /* a bit for each that the tier section counts; 0 for all */
};

void report_write_text(FILE *out, struct view *view, const struct report_options *options);
void report_write_json(FILE *out, struct view *view, const struct report_options *options);
