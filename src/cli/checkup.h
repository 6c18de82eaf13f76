/* The lines that `doctor` prints: each is something that was really tried, with its fix. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

enum verdict {
    VERDICT_OK,
    VERDICT_LIMITED, /* recording works, but something will be missing */
    VERDICT_FAILED,  /* nothing can be recorded */
};

/* `fix` may be NULL. */
void checkup_say(enum verdict verdict, const char *topic, const char *fix, const char *format, ...)
    PRINTF_LIKE(4, 5);

/* Frees the error. */
void checkup_say_error(enum verdict verdict, const char *topic, struct error *error);

/* Samples a child by stopping it. */
struct error *checkup_try_suspend(void);

/* Both return whether a recording can be made. */
bool checkup_machine(void);
bool checkup_process(pid_t pid);
