/* The JIT code of a running process, as an attach would learn of it, but with no sampling. */
#pragma once

#include "base/error.h"
#include "target/process.h"

struct live_code;

/* The functions are valid during the call that hands the range over. */
struct live_range {
    uint64_t start;
    uint64_t end;
    const struct source_function *host;
    const struct source_function *inlined; /* the innermost function there, if it is not the host */
};

struct live_code_sink {
    void (*take)(void *context, const struct live_range *range);
    void *context;
    bool wants_inlined; /* after each piece of code, also the inlined ranges within it */
};

struct error *live_code_open(pid_t pid, struct live_code **live);

/* Hands over the machine code that has come or moved since the last call. False if there is none.
 */
bool live_code_poll(struct live_code *live, const struct live_code_sink *sink);

/* Valid until the next poll. */
const struct process *live_code_process(const struct live_code *live);

/* Why no poll has found any code. */
struct error *live_code_explain_absence(struct live_code *live);

void live_code_close(struct live_code *live);
