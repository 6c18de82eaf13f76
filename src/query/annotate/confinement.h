/* Which files may be shown on the word of a profile alone, to someone who may pass them on. */
#pragma once

#include <stdbool.h>

/* That of a programming language. */
bool path_has_source_extension(const char *path);

/* It has such an extension, and no part of it is hidden, as `.ssh` is. */
bool path_looks_like_source(const char *path);

/*
 * Opens the regular file at `path` below `folder`, which neither `..` nor a link may leave. With
 * `only_source`, the name that links lead to must look like source. Returns -1 otherwise.
 */
int confined_open(const char *folder, const char *path, bool only_source);
