/*
 * The one error convention: a function that can fail returns `struct error *`, NULL for success,
 * and puts its results in its last parameters. Whoever receives an error owns it.
 */
#pragma once

#include "base/alloc.h"

struct error {
    char *cause; /* lower case, no full stop: "cannot open 'x': Permission denied" */
    char *fix;   /* a sentence, or NULL: "Choose another file with -o." */
    int number;  /* the errno behind it, or 0 */
};

ALLOCATES struct error *error_new(const char *format, ...) PRINTF_LIKE(1, 2);

/* Adds ": " and the text of `number`, an errno. */
ALLOCATES struct error *error_from_errno(int number, const char *format, ...) PRINTF_LIKE(2, 3);

/* Both return `error`, which may be NULL. */
struct error *error_with_fix(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);
struct error *error_with_context(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3);

void error_free(struct error *error);

/* Writes "jitsight: CAUSE. FIX" as one harmless line on standard error, and frees the error. */
void error_report(struct error *error);

/* The same line, for what is no failure. */
void warn_user(const char *format, ...) PRINTF_LIKE(1, 2);

#define TRY(call)                        \
    do {                                 \
        struct error *failure_ = (call); \
        if (failure_)                    \
            return failure_;             \
    } while (0)
