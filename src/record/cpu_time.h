/* The processor time that the profiled processes have used, for the time that samples do not see.
 */
#pragma once

#include "record/tracker.h"

/*
 * What has been used since `*counted`, which moves on: by the processes that live, those that they
 * have waited for, and those that we have. `until` is 0 for now; for an earlier time, use since the
 * last count is taken to have been even.
 */
struct cpu_time_record cpu_time_take(struct cpu_time_record *counted, const struct tracker *tracker,
                                     uint64_t until);
