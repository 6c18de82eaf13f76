/* One format that `export` writes from a view. Each has a row in cli/export.c. */
#pragma once

#include <stdio.h>

#include "output/export/flame.h"
#include "query/view.h"

struct export_options {
    bool threads; /* keep them apart, where the format does not by itself */
    struct flame_options flame;
};

struct exporter {
    const char *name;
    bool is_binary; /* it never goes to a terminal */
    /* Before the output is opened, so that a refusal replaces no file. May be NULL. */
    struct error *(*check)(const struct view *view, const struct export_options *options);
    /* The caller looks for failed writes. */
    void (*write)(FILE *out, struct view *view, const struct export_options *options);
};

/* A `check` that refuses a profile without samples. */
struct error *exporter_check_samples(const struct view *view, const struct export_options *options);
