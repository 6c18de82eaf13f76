/* What the user may have meant by a word that we do not know. */
#pragma once

#include <stddef.h>

/* Start with only `typed` set. */
struct suggestion {
    const char *typed;
    const char *best; /* NULL while nothing is close */
    size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);
