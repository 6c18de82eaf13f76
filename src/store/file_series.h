/* Numbered files beside the output: profile.jitsight gives profile-000001.jitsight, and so on. */
#pragma once

#include <stdint.h>

#include "base/alloc.h"

/* `infix` stands before the number: "" or "snapshot-". */
ALLOCATES char *file_series_path(const char *output, const char *infix, uint64_t number);

/* One more than the highest that exists, so that an earlier run's files stay, and sort first. */
uint64_t file_series_next(const char *output, const char *infix);
