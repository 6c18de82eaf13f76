/* Source files in a zip archive. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "base/error.h"

struct source_archive;

/* NULL unless the path is that of a regular file in the zip format. */
struct source_archive *source_archive_open(const char *path);

/* The name of the entry for `path`, which may lie in a folder at the top; or NULL. */
const char *source_archive_find(struct source_archive *archive, const char *path);

struct error *source_archive_read(struct source_archive *archive, const char *entry,
                                  struct buffer *text);

void source_archive_close(struct source_archive *archive);
