/* An event from a program: what all kinds have in common, checked, and the rest as it came. */
#pragma once

#include "base/cursor.h"
#include "binary/x86.h"

struct program_event {
    uint32_t type;
    uint32_t tid; /* in the process's own pid namespace */
    uint64_t time;
    struct cursor stack; /* empty if it has none */
    struct cursor fields;
};

struct event_stack {
    struct registers registers;
    unsigned word_size;
    uint64_t caller; /* the return address at which the program's own frames start */
    struct cursor bytes;
};

/* The event points into `body`, which is our own copy. False if it makes no sense. */
bool channel_event_read(uint32_t type, struct cursor body, struct program_event *event);

/* False if it has none, or one that makes no sense. */
bool channel_event_stack(const struct program_event *event, struct event_stack *stack);

/* The next text of the fields. One that is longer than `limit` fails the cursor. */
const char *channel_event_text(struct cursor *fields, size_t limit);
