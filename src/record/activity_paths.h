/* The functions and stacks that one process's agent has numbered. All zero is empty. */
#pragma once

#include "activity_format.h"
#include "record/journal.h"

struct activity_paths {
    struct map functions; /* of struct source_function, by number */
    struct map paths;     /* of struct known_path, by number */
    struct arena arena;
    /* What the journal has of them, in this segment. */
    uint32_t segment;
    struct map locations; /* by function and line */
};

struct activity_stack {
    uint32_t id;
    uint32_t flags; /* of enum sample_flag */
};

/* Both copy what they are given, and are false for a number that is out of range or in use. */
bool activity_paths_add_function(struct activity_paths *paths, uint32_t number,
                                 const struct source_function *function);
bool activity_paths_add(struct activity_paths *paths, const struct channel_path *path);

/* A path that was never told of, or whose callers were not, is truncated. */
struct activity_stack activity_paths_stack(struct activity_paths *paths, struct journal *journal,
                                           uint32_t number);

void activity_paths_free(struct activity_paths *paths);
