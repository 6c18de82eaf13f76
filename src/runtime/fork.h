#pragma once

#include "target/process.h"

/* Asked as a process is recognised: whether it has its parent's code, and no runtime at work. */
static inline bool fork_is_mere(const struct process *process)
{
    return process->exec_time == process->start_time && process->code.count;
}
