/* Where a reading command's result goes: a file that is no recording, or standard output. */
#pragma once

#include <stdio.h>

#include "base/error.h"

/* `path` is NULL or "-" for standard output. After a success, the caller must close it. */
struct error *destination_open(const char *path, FILE **out);

/* Tells of any failure to write. */
struct error *destination_close(const char *path, FILE *out);
