/*
 * Finds the source files that a profile names. Their paths may be a stranger's, so only regular
 * text files of a bounded size are read. Of several candidates, the one that ran is preferred.
 */
#pragma once

#include "base/source_kit.h"
#include "profile/profile.h"
#include "query/annotate/source_archive.h"
#include "query/annotate/source_file.h"

/* The texts stay the caller's. */
struct source_options {
    VECTOR(const char *) paths; /* folders or zip archives */
    VECTOR(const char *) maps;  /* OLD=NEW */
    bool is_confined;           /* to source below `paths`, and a true kit; `maps` must be empty */
    const struct source_kit *const *kits; /* ends with NULL; or NULL */
};

struct source_place {
    char *path;
    struct source_archive *archive; /* NULL for a folder */
    const struct source_kit *kit;   /* NULL if the user gave it */
};

/* Start with `profile` and `options` set. */
struct sources {
    const struct profile *profile;
    const struct source_options *options;
    struct map files; /* by their paths' addresses */
    VECTOR(struct source_place) places;
    bool has_given_places;
    bool has_runtime_places;
    uint64_t bytes_read;
};

/* Never NULL. `path` is a text of the profile. */
const struct source_file *sources_find(struct sources *sources, const char *path);

void sources_free(struct sources *sources);
void source_options_free(struct source_options *options);
