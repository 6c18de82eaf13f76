/* What every command that reads a profile shares: the options of its query, and the loading. */
#pragma once

#include "cli/command.h"
#include "query/view.h"
#include "trace/reader.h"

#define READING_DESCRIPTION                                                                       \
    "FILE is " USUAL_RECORDING " by default, and - is standard input. Several files are merged. " \
    "It may be a recording, or any of these, gzipped or not: perf.data, the text of `perf "       \
    "script`, "                                                                                   \
    "folded stacks, pprof's protobuf, a V8 .cpuprofile, a Firefox profile, or Mono's .mlpd."

/* Their settings are a `struct query`. */
extern const struct command_option query_options[];

/* What a command does with the view. `settings` are its own. */
typedef struct error *view_user(struct view *view, void *settings);

/* Merges the files, which end with NULL, applies the query, and hands over the result. */
struct error *reading_run(char *const *files, const struct query *query, view_user *use,
                          void *settings);

/* Only merges them, and transforms nothing. Free the profile even after an error. */
struct error *reading_load(char *const *files, const struct query *query, struct profile *profile);

struct error *reading_load_one(const char *file, const struct query *query,
                               struct profile *profile);

/* The files, or the usual one if there are none. */
char *const *reading_files(char *const *operands);

/* From here on, a closed pipe or a file's size limit is a failed write, and no signal. */
void reading_expect_write_failures(void);
