/*
 * The viewer's data, as named parts. The server makes one when it is asked for it, and an exported
 * page holds them all, so the application is the same in both. It selects and adds up by itself.
 */
#pragma once

#include <stdio.h>

#include "base/source_kit.h"
#include "query/query.h"

struct viewer_subject {
    const struct profile *profile; /* finished, and loaded with details */
    const struct profile *before;  /* what it is compared with, or NULL */
    const struct query *query;     /* the selection that the viewer opens with */
    const struct query *limits;    /* what `profile` was cut down to, or NULL if it is whole */
    char *const *files;            /* as typed, for "copy as command"; ends with NULL */
    const char *before_file;
    const char *const *source_paths; /* the folders that source may be read from; ends with NULL */
    const struct source_kit *const *source_kits; /* likewise; or NULL */
};

struct viewer_keys {
    VECTOR(uint32_t) all;
};

/* A part's name is its kind's, and if the kind has keys, a slash and a number: "code/12". */
struct viewer_part_kind {
    const char *name;
    /* The keys that an exported page holds, as many as are worth their size. NULL if it has none.
     */
    void (*list)(const struct viewer_subject *subject, struct viewer_keys *keys);
    /* False, with nothing written, if there is no such part. `key` is untrusted. */
    bool (*write)(const struct viewer_subject *subject, uint32_t key, FILE *out);
};

/* Ends with NULL. */
extern const struct viewer_part_kind *const viewer_part_kinds[];

/* `name` is untrusted. False if there is no such part. */
bool viewer_part_write(const struct viewer_subject *subject, const char *name, FILE *out);
