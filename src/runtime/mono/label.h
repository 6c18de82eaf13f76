/* What Mono's code is called: by our module, or in the perf map of --jitmap. */
#pragma once

#include "jit/code.h"

/* Each is false for a label that is not of its sort. */
bool mono_read_module_label(struct code *code);
bool mono_read_map_label(struct code *code);

/* An enum mono_code_kind if one of those has named the code; else 0. */
uint32_t mono_kind_of(const struct code *code);
