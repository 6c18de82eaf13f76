/* Turns the code events of one process, as the readers of src/jit yield them, into records. */
#pragma once

#include "base/range_map.h"
#include "import/builder.h"
#include "jit/code.h"

/* Fill in the first three, at the latest before the first event; the rest starts as zero. */
struct announced_code {
    struct builder *builder;
    uint32_t process;
    uint32_t machine; /* ELF's e_machine, for code that has bytes */

    uint64_t first_time;
    uint64_t last_time;
    uint64_t loads;
    uint64_t stray_moves;   /* of code that no load has told of */
    struct range_map alive; /* of uint64_t, the code's id */
    struct arena arena;
};

/*
 * The `take` of a code sink. The order of events counts for more than their times, so each is
 * recorded at least a nanosecond after the one before.
 */
void announced_code_take(void *announced_code, const struct code_event *event);

void announced_code_free(struct announced_code *announced);
