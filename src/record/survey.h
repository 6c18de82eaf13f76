/* What an attach would find in a process. It only reads: no runtime is polled, or asked to begin.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/vector.h"
#include "runtime/runtime.h"

struct survey_runtime {
    const struct runtime *runtime;
    char *version; /* may be empty */
    struct outlook outlook;
};

struct survey_finding {
    char *text; /* "jitdump /tmp/jit-7.dump", or the cause of a problem with such a file */
    char *fix;  /* NULL if all is well */
};

struct survey {
    VECTOR(struct survey_runtime) runtimes;
    VECTOR(struct survey_finding) findings;
};

/*
 * `memory_denial` is why its memory cannot be read, or NULL. Fails if the process's mappings cannot
 * be read.
 */
struct error *survey_process(pid_t pid, const struct error *memory_denial, struct survey *survey);

void survey_free(struct survey *survey);
