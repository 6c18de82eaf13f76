/* Which of Node's native functions collect garbage, and which compile. */
#pragma once

#include "trace/tier.h"

enum tier node_classify_function(const char *name);
