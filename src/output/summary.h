/* The few lines that `record` ends with: top functions, tiers, quality, and what to type next. */
#pragma once

#include <stdio.h>

#include "base/error.h"

/* Reads the recording back, so that the summary and `report` cannot disagree. */
struct error *summary_print(FILE *out, const char *recording_path);
