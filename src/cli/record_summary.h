/* The end of `record`: reads the recording back, and sums it up on standard error. */
#pragma once

#include "base/error.h"

struct error *record_summary_print(const char *output);
