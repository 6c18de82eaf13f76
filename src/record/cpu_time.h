/* The processor time that the profiled processes have used, for the time that samples do not see.
 */
#pragma once

#include "record/tracker.h"

/* Of the processes that live, those that they have waited for, and those that we have. */
struct cpu_time_record cpu_time_read(const struct tracker *tracker);
