/* Where a reading command's result goes: a file that is no recording, or standard output. */
#pragma once

#include <stdio.h>

#include "base/error.h"

/* Refuses to put the result in the place of `input`. Call it before anything is read. */
struct error *destination_spare(const char *path, const char *input);

/* `path` is NULL or "-" for standard output. After a success, the caller must close it. */
struct error *destination_open(const char *path, FILE **out);

/* Tells of any failure to write. */
struct error *destination_close(const char *path, FILE *out);
