/*
 * What V8 compiles: scripts, and functions in its optimising compilers. It gives their times to
 * histograms, without a name, just before or just after the event of the code itself.
 */
#pragma once

#include "v8_api.h"

/* Both on the isolate's own thread. */
void compilations_watch(const char *isolate);
void compilations_see_code(const struct v8_event *event);
