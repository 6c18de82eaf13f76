/*
 * A small process that stands by a spool's file. It frees the file's space if we stop reading or
 * die, and for a socket it does the copying, so that the program never waits for us.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/file.h"

/* It keeps no more of what we have not read. */
#define KEEPER_BACKLOG_LIMIT (256 * MIB)

/* How to have the writer of a socket end its stream: a message for another socket of its. */
struct farewell {
    int place; /* that socket's file, as an O_PATH descriptor */
    const void *bytes;
    size_t size;
};

/*
 * `source` is a socket to copy into `file`; or without a farewell, the pidfd of the file's writer.
 * `link` gets a socket that carries nothing: each side sees when the other has gone.
 */
bool keeper_start(int file, int source, const struct farewell *farewell, int *link);

/* 0 if it is unknown. */
uint64_t keeper_file_size(int file);

/* Makes a hole of all before `end`. */
void keeper_release(int file, uint64_t end);
