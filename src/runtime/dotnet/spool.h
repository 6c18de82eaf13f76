/*
 * A stream of events on its way to us, in a file that has no name. Writing to a file never waits
 * for its reader, so the program does not either. What we have read gives its space back. In case
 * we stop reading or die, a small process of its own, the keeper, does that in our place.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

struct spool {
    int file;
    int keeper; /* a socket that carries nothing: each side sees when the other has gone; or -1 */
    uint64_t offset;
    uint64_t released;
};

/* Takes over and unlinks a file that process `pid` writes. False if it is not there. */
bool spool_open_file(const char *path, pid_t pid, struct spool *spool);

/* The keeper copies what comes from `socket`, and hangs up when we are gone or far behind. */
struct error *spool_open_socket(int socket, struct spool *spool);

/* `size` is 0 if there is no more for now. An error if what comes next had to be dropped. */
struct error *spool_read(struct spool *spool, void *bytes, size_t room, size_t *size);

/* Waits a little for the other side of the socket to close it. */
void spool_await_end(const struct spool *spool);

void spool_close(struct spool *spool);
