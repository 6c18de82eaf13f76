/* One format that `export` writes from a view. Each has a row in cli/export.c. */
#pragma once

#include <stdio.h>

#include "base/source_kit.h"
#include "output/export/flame.h"
#include "query/view.h"

struct export_options {
    bool threads; /* keep them apart, where the format does not by itself */
    struct flame_options flame;
    /* For the viewer. The lists end with NULL. */
    const struct query *query;
    char *const *files;
    const char *const *source_paths;
    const struct source_kit *const *source_kits;
    const struct profile *before; /* to compare with, or NULL */
    const char *before_file;
};

struct exporter {
    const char *name;
    bool is_binary;      /* it never goes to a terminal */
    bool is_flame_graph; /* it takes `flame`, and not `threads` */
    bool is_viewer;      /* it takes source paths, and applies the query's transforms by itself */
    bool needs_details;  /* of code: see profile/code_details.h */
    bool needs_no_samples;
    /* Before the output is opened, so that a refusal replaces no file. May be NULL. */
    struct error *(*check)(const struct view *view, const struct export_options *options);
    /* The caller looks for failed writes. */
    void (*write)(FILE *out, struct view *view, const struct export_options *options);
};

/* A `check` that refuses a profile without samples. */
struct error *exporter_check_samples(const struct view *view, const struct export_options *options);
