/*
 * A forked PHP process, such as a worker of php-fpm, shares its compiled code with its kin. All of
 * them write to the perf map of the first, which they hold open, and which may have been deleted.
 */
#pragma once

#include "jit/perf_map.h"
#include "target/process.h"

struct php_shared_map {
    int descriptor; /* -1 if there is none */
    uint64_t offset;
    struct perf_map_reader reader;
};

/* Finds none for a process that writes a map under its own pid. */
void php_shared_map_open(struct php_shared_map *map, const struct process *process);

void php_shared_map_poll(struct php_shared_map *map, const struct process *process, uint64_t now,
                         const struct code_sink *sink);

void php_shared_map_close(struct php_shared_map *map);
