/* What an attach would find in a process, without recording it. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/vector.h"

struct survey_finding {
    char *text; /* "runtime node 20.20.2", "jitdump /tmp/jit-7.dump", or the cause of a problem */
    char *fix;  /* NULL if all is well */
};

struct survey {
    VECTOR(struct survey_finding) findings;
};

/* Fails if the process's mappings cannot be read. */
struct error *survey_process(pid_t pid, struct survey *survey);

void survey_free(struct survey *survey);
