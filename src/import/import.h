/* Opens a recording, or another tool's file, by its content. The path `-` is standard input. */
#pragma once

#include "import/importer.h"
#include "profile/profile.h"
#include "trace/reader.h"

/* Warns on standard error of what it had to skip. Only a recording can be in bad health. */
struct error *import_records(const char *path, struct record_sink sink,
                             struct trace_health *health);

/* The same with one more binary format, whose reader lives in a folder that uses this one. */
struct error *import_records_with(const struct importer *extra, const char *path,
                                  struct record_sink sink, struct trace_health *health);

/* Adds the file to the profile. `extra` is as above, or NULL. */
struct error *import_profile(struct profile *profile, const struct importer *extra,
                             const char *path);

/* The same, in silence, for a recording that is still being written: its open end is no fault. */
struct error *import_growing_profile(struct profile *profile, const char *path);
