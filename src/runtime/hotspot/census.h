/*
 * Finds every compilation, sampled or not, by watching the code cache's map of blocks. Code that
 * comes and goes between two passes is missed, as is that of the JVM's last moments.
 */
#pragma once

#include "runtime/hotspot/code_cache.h"

struct census;

struct census *census_new(void);

/* Does a bounded share of the work, if any is due. True while a pass is unfinished. */
bool census_poll(struct census *census, struct jvm *jvm, uint64_t now);

void census_free(struct census *census);
