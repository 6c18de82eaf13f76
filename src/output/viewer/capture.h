/* A stream into memory. Unlike open_memstream's, it cannot end short without a word. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"

struct capture {
    FILE *stream;
    struct buffer written; /* whole once it is closed */
};

/* The capture must not move while it is open. */
FILE *capture_open(struct capture *capture);
void capture_close(struct capture *capture);
void capture_free(struct capture *capture);
