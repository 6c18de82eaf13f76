/*
 * Writes what tells later whether a source file has changed, and on request its text. It reads
 * files, so it belongs to the scribe's thread.
 */
#pragma once

#include "naming/catalog.h"
#include "target/file_view.h"

/* In one segment. */
#define SOURCE_FILE_LIMIT 2048

enum source_keeping {
    KEEP_NO_SOURCE,
    KEEP_SOURCE_HASH,
    KEEP_SOURCE_TEXT,
};

/* A relative path may mean any file, so it is tried only for a user who has asked for the text. */
static inline bool source_keeping_covers(enum source_keeping keeping, const char *path)
{
    return path && *path && keeping >= (*path == '/' ? KEEP_SOURCE_HASH : KEEP_SOURCE_TEXT);
}

/* For a file that a runtime names. */
struct source_request {
    char *path; /* from malloc */
    struct file_view view;
    uint64_t started; /* the program, in nanoseconds since 1970 */
};

struct source_keeper {
    struct catalog *catalog;
    enum source_keeping keeping;
    uint64_t text_limit;
    /* Of this segment. */
    struct interner paths;
    uint64_t bytes_read;
    uint64_t bytes_kept;
};

/* `ring_size` is 0 if there is no ring. */
void source_keeper_init(struct source_keeper *keeper, struct catalog *catalog,
                        enum source_keeping keeping, uint64_t ring_size);

void source_keeper_serve(struct source_keeper *keeper, const struct source_request *request);

/* For a file that a binary's DWARF names. `path` may be NULL or empty. */
void source_keeper_add_native(struct source_keeper *keeper, const struct image *image,
                              const char *path);

/* Forgets the segment, and so frees all. */
void source_keeper_reset(struct source_keeper *keeper);
