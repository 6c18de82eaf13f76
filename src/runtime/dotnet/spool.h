/*
 * A stream of events on its way to us, in a file that has no name. Writing to a file never waits
 * for its reader, so the program does not either. What we have read gives its space back. In case
 * we stop reading or die, its keeper does that in our place.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "runtime/dotnet/keeper.h"
#include "runtime/dotnet/nettrace.h"

struct spool {
    int file;
    int keeper; /* our link to it, or -1 */
    uint64_t offset;
    uint64_t released;
};

/* Takes over and unlinks a file that process `pid` writes. False if it is not there. */
bool spool_open_file(const char *path, pid_t pid, struct spool *spool);

/* The keeper copies what comes from `socket`. It says farewell if we ask, go or fall far behind. */
struct error *spool_open_socket(int socket, const struct farewell *farewell, struct spool *spool);

/* `size` is 0 if there is no more for now. An error if what comes next had to be dropped. */
struct error *spool_read(struct spool *spool, void *bytes, size_t room, size_t *size);

/* Gives `reader` what there is, in at most so many reads. `size` is how much that was. */
struct error *spool_feed(struct spool *spool, struct nettrace *reader, unsigned reads,
                         size_t *size);

void spool_ask_for_end(const struct spool *spool);

/* True once the spool has all that it will get from its socket. `patience` is in nanoseconds. */
bool spool_await_end(const struct spool *spool, uint64_t patience);

void spool_close(struct spool *spool);
