/* What the server can show, and what it shows: the files that it was given, or one of its takes. */
#pragma once

#include "output/viewer/parts.h"
#include "serve/take.h"

struct stage {
    struct viewer_subject given; /* its profile is NULL if no files were given */
    VECTOR(struct take) takes;
    size_t shown; /* 0 for the files, or one more than a take's index */
    sigset_t first_mask;

    /* The indices in one part mean nothing in the parts of another edition. */
    uint64_t edition;
    struct viewer_subject subject;
    struct profile loaded;
    struct stat loaded_file;
    bool was_growing;
    char *loaded_files[2];
};

/* `given` must outlast the stage. */
void stage_init(struct stage *stage, const struct viewer_subject *given);
void stage_free(struct stage *stage);

/* Starts it, and shows it. */
struct error *stage_add_take(struct stage *stage, const struct take_plan *plan);

/* False if there is nothing of that number. */
bool stage_show(struct stage *stage, size_t number);

/* NULL while the files are shown. */
struct take *stage_take(struct stage *stage);

/* Brings `subject` up to date with the recording, as a new edition if that has changed. */
struct error *stage_refresh(struct stage *stage);

/* Collects the takes' output and ends, and gives the number that still run. */
size_t stage_tend(struct stage *stage);
