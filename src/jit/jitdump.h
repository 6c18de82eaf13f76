/*
 * Reads a jitdump, of version 1 or 2. It is fed bytes in any pieces, and yields loads, with their
 * bytes, lines and unwind tables, and moves. An event's time is the record's own stamp: see
 * `uses_tsc`. All zero is a reader at the file's start.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/map.h"
#include "jit/jitdump_lines.h"

#define JITDUMP_MAGIC 0x4A695444
#define JITDUMP_RECORD_LIMIT ((size_t)64 * 1024 * 1024)

struct jitdump_reader {
    /* From the header, once `has_header`. */
    bool has_header;
    bool uses_tsc; /* stamps count the processor's ticks, and not CLOCK_MONOTONIC's nanoseconds */
    uint32_t pid;
    uint32_t machine; /* ELF's e_machine */
    unsigned word_size;

    uint64_t bad_records;
    uint64_t bad_line_tables;
    struct error *failure; /* why the rest of the file is ignored, or NULL */

    uint64_t offset; /* in the file, of `unfinished` */
    struct buffer unfinished;
    uint64_t to_skip;       /* what is left of a record that is too large */
    struct map line_tables; /* that wait for their loads: a struct buffer by the code's address */
    size_t line_table_bytes;
    struct buffer unwind; /* the body of a record that waits for the next load */
    enum line_shift line_shift;
};

void jitdump_feed(struct jitdump_reader *reader, const void *bytes, size_t size,
                  const struct code_sink *sink);

/* True if the bytes so far end inside a record. */
bool jitdump_is_cut_off(const struct jitdump_reader *reader);

/* Leaves the reader all zero. */
void jitdump_reader_free(struct jitdump_reader *reader);
