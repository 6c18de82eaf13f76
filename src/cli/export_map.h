/* `export --to perf-map`, from a profile or from a running process. */
#pragma once

#include <sys/types.h>

#include "query/view.h"

struct map_export {
    const char *output; /* a path, "-", or NULL for the form's default */
    bool unfold;
    bool follow;
    pid_t pid;
};

struct error *map_export_selection(const struct map_export *request,
                                   const struct selection *selection);

struct error *map_export_live(const struct map_export *request, struct naming naming);
