/*
 * A recording that is made of another's last chunks. It is written under a hidden name and then
 * renamed, so that whoever opens its path finds a whole file at every instant.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"

struct file_copy {
    int descriptor; /* at the end of the copy */
    char *hidden_path;
};

/* A file header, and then the bytes of `source` from `start` to `end`, in the folder of `path`. */
struct error *file_copy_make(int source, uint64_t start, uint64_t end, const char *path,
                             struct file_copy *copy);

struct error *file_copy_publish(struct file_copy *copy, const char *path);

/* Closes the descriptor, and removes a copy that was not published. */
void file_copy_free(struct file_copy *copy);
