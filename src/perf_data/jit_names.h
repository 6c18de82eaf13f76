/*
 * Names one process's JIT code from its jitdump and its perf map. Pids are used again, so a
 * file counts only if one of its entries lies in this process's JIT memory.
 */
#pragma once

#include "perf_data/layout.h"
#include "perf_data/untimed_code.h"

/* All zero is empty. */
struct jit_names {
    char *dump_path;      /* until it has been looked for */
    struct jit_file dump; /* these two until they prove to be the process's */
    struct jit_file map;
    struct untimed_code untimed;
    bool has_sought_map;
    bool uses_dump;
    bool has_memory;
    bool has_new_memory; /* since the last search */
    uint32_t searches;
};

/* After the subject has been given a mapping that is no binary. */
void jit_names_see_memory(struct jit_names *names, struct subject *subject,
                          const struct perf_mapping *mapping, uint64_t time);

void jit_names_inherit(struct jit_names *child, const struct jit_names *parent);

/* Puts the files' events on the subject's timeline, once they prove to be its own. */
void jit_names_seek(struct jit_names *names, struct subject *subject,
                    const struct perf_header *header, uint64_t time);

void jit_names_free(struct jit_names *names);
