/* The command that we are about to run, and the environment that makes its VMs name their code. */
#pragma once

#include <stdbool.h>

#include "base/vector.h"
#include "runtime/activity.h"

struct launch_note {
    char *cause;
    char *fix;
};

/* A profile that the VM takes of itself, in a format that we import. */
struct launch_import {
    char *path;        /* NULL for none */
    const char *title; /* "the VM's own profile" */
    const char *fix;   /* if it is missing or damaged */
};

struct launch_plan {
    char *const *command;
    VECTOR(char *) changed_command; /* where `command` points, once an argument was inserted */
    const char *agent_directory;    /* absolute */
    const char *scratch_directory;  /* private, and deleted with all in it afterwards; or NULL */
    const struct trace_options *tracing; /* agents find it in ACTIVITY_VARIABLE */
    VECTOR(char *) environment;          /* "NAME=VALUE" each, and then NULL */
    VECTOR(struct launch_note) notes;
    bool counts_on_captures; /* a VM that has a `capture` hook need not be made to name its code */
    bool can_import;         /* there is a scratch directory, and the recording is one whole file */
    struct launch_import import;
    const char **failure_hint; /* the recorder's place for launch_plan_hint; or NULL */
};

/* Starts from our own environment, which stays as the user set it: getenv gives their value. */
void launch_plan_init(struct launch_plan *plan, char *const *command);

/* Replaces any variable of that name. */
void launch_plan_put(struct launch_plan *plan, const char *name_and_value);
void launch_plan_set(struct launch_plan *plan, const char *name, const char *value);

/* Makes it the command's first argument. */
void launch_plan_insert_argument(struct launch_plan *plan, const char *argument);

/* Passes the request on to the agents. */
void launch_plan_trace(struct launch_plan *plan, const struct trace_options *tracing);

/* Tells the user, in the report's `quality`, of something that could not be switched on. */
void launch_plan_note(struct launch_plan *plan, const char *cause, const char *fix);

/* Has the file put into the recording once the command has ended. The other texts are literals. */
void launch_plan_import(struct launch_plan *plan, const char *path, const char *title,
                        const char *fix);

void launch_plan_free(struct launch_plan *plan);

/* One of our settings has taken effect and can break a program. The literal is shown if it fails.
 */
void launch_plan_hint(const struct launch_plan *plan, const char *hint);
