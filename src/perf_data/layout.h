/* The kernel's records, in whatever layout their event asked for. All come with their header. */
#pragma once

#include "binary/x86.h"
#include "perf_data/header.h"

struct perf_sample {
    uint16_t mode; /* of PERF_RECORD_MISC_CPUMODE_MASK */
    uint64_t address;
    pid_t pid;
    pid_t tid;
    uint64_t period;
    struct cursor chain; /* addresses and PERF_CONTEXT markers, from the innermost outwards */
    unsigned word_size;  /* 0 unless it has registers that we can unwind from */
    struct registers registers;
    struct cursor stack;
};

struct perf_mapping {
    pid_t pid;
    bool is_kernel;
    uint64_t start;
    uint64_t size;
    uint64_t offset;
    uint64_t inode; /* 0 if unknown, like the next */
    uint64_t generation;
    struct perf_build_id build_id;
    const char *path;
};

/* The event that a record is of. NULL for a sample of one that the file does not describe. */
struct perf_source *perf_record_source(const struct perf_header *header, struct cursor record);

/* 0 if it has none, or if perf made it up for what was there before the recording began. */
uint64_t perf_record_time(const struct perf_event_attr *attributes, struct cursor record);

/* False if it is cut short. */
bool perf_sample_read(const struct perf_event_attr *attributes, struct cursor record,
                      struct perf_sample *sample);

/* For MMAP and MMAP2. False too for a mapping of data or of a guest. */
bool perf_mapping_read(struct cursor record, struct perf_mapping *mapping);
