/* The texts of /proc/ID/stat and /proc/ID/status. A task's name may hold any byte but zero. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The status lists all of a user's groups, of which there may be 65,536. */
#define TASK_STATUS_LIMIT ((size_t)1 << 20)

/* Counted from 1, as proc(5) does. */
enum stat_field {
    STAT_STATE = 3,
    STAT_FLAGS = 9,
    STAT_MINOR_FAULTS = 10,
    STAT_REAPED_MINOR_FAULTS = 11,
    STAT_MAJOR_FAULTS = 12,
    STAT_USER_TIME = 14,
    STAT_KERNEL_TIME = 15,
    STAT_REAPED_USER_TIME = 16,
    STAT_REAPED_KERNEL_TIME = 17,
    STAT_START_TIME = 22,
    STAT_CODE_START = 26,
    STAT_CODE_END = 27,
    STAT_STACK_START = 28,
    STAT_FIELD_COUNT,
};

struct stat_line {
    const char *name; /* in the text, and so without a terminator */
    int name_length;
    char state;
    uint64_t fields[STAT_FIELD_COUNT]; /* those after the state */
};

bool task_text_stat(const char *text, struct stat_line *line);

/* What follows a label such as "\nUid:" in a status; "" if it has none. */
const char *task_text_field(const char *status, const char *label);

/* The number that starts such a field, or 0. */
uint64_t task_text_number(const char *status, const char *label, int base);

/* For the letter of a state, in either text. */
static inline bool task_text_has_ended(char state)
{
    return state == 'Z' || state == 'X';
}
