/* Bounded reads and whole writes. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

/* For EMFILE. */
#define FILE_LIMIT_FIX "Raise the limit on open files (ulimit -n)."

/* Appends the file to `contents`. One longer than `limit` is an error. */
struct error *file_read(const char *path, size_t limit, struct buffer *contents);

/* The number that a file such as a sysctl holds. */
bool file_read_number(const char *path, int64_t *number);

/* How many bytes arrived: fewer than `size` only at the end of the file or on an error. */
size_t file_read_at(int descriptor, uint64_t offset, void *bytes, size_t size);

/* False with errno set. */
bool file_write_all(int descriptor, const void *bytes, size_t size);

/* An O_PATH descriptor for a file of any kind. The arguments are as for the next. */
int file_open_handle(int root, const char *path, int flags);

/*
 * Opens a regular file for reading, at a path that someone else controls: a FIFO or a device is
 * never opened. With `root`, a directory descriptor, the path and its links resolve below that;
 * -1 is our own root. `flags` is 0 or O_NOFOLLOW. Returns -1 with errno set.
 */
int file_open_regular(int root, const char *path, int flags);
