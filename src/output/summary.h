/* The few lines that `record` ends with: top functions, tiers, quality, and what to type next. */
#pragma once

#include <stdio.h>

#include "profile/profile.h"

/* `profile` is the recording, read back, so that the summary and `report` cannot disagree. */
struct error *summary_print(FILE *out, const struct profile *profile, const char *recording_path);
