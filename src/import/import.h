/* Opens a recording, or another tool's file, by its content. The path `-` is standard input. */
#pragma once

#include "import/builder.h"
#include "profile/profile.h"
#include "trace/reader.h"

/* Warns on standard error of what it had to skip. Only a recording can be in bad health. */
struct error *import_records(const char *path, struct record_sink sink,
                             struct trace_health *health);

/* Adds the file to the profile. */
struct error *import_profile(struct profile *profile, const char *path);
