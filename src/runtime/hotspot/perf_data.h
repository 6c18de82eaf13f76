/*
 * The JVM's performance counters, which `jstat` reads too. They lie in its memory, where it usually
 * maps a file for them. We keep that file open, so the last values outlast the JVM.
 */
#pragma once

#include "base/buffer.h"
#include "runtime/hotspot/vm_tables.h"

struct perf_counter {
    uint32_t offset;
    uint32_t size;
};

/* All zero is a JVM without counters. */
struct perf_data {
    uint64_t address;
    bool has_file;
    int file;
    struct buffer copy;
    struct buffer spare;
    size_t listed_to; /* the JVM adds counters while it starts */
    struct interner names;
    VECTOR(struct perf_counter) counters; /* by the number of their name */
};

/* The JVM makes room for them before it makes code. There are none under -XX:-UsePerfData. */
void perf_data_find(struct perf_data *data, const struct vm_tables *tables, struct remote *remote);

/* Copies them all. False if the copy stays as it was. */
bool perf_data_refresh(struct perf_data *data, struct memory *memory);

/* These three read the copy. An absent counter is 0, or "". */
bool perf_data_has(const struct perf_data *data, const char *name);
uint64_t perf_data_number(const struct perf_data *data, const char *name);
const char *perf_data_text(const struct perf_data *data, const char *name);

/* For a coverage. */
const char *perf_data_method(const struct perf_data *data);

void perf_data_free(struct perf_data *data);
