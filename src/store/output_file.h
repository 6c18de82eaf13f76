/*
 * The file that a recording goes to. An earlier file of that name becomes FILE.old only once the
 * recording has really started; a failure before that leaves both as they were.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"

struct output_file {
    int descriptor;
    const char *path;
    char *set_aside; /* where the earlier file waits, or NULL */
    bool created;    /* it is not a device or a pipe */
};

/* A pipe, a device or a descriptor, which is only ever appended to. */
bool output_file_is_stream(const char *path);

struct error *output_file_open(const char *path, struct output_file *file);

/* The recording has started. */
void output_file_commit(struct output_file *file);

/* It has not, and will not. Closes the file. */
void output_file_abandon(struct output_file *file);

/* If the program has deleted the file meanwhile, it is written again. */
struct error *output_file_close(struct output_file *file);
