/* Loads our hook into a running Node and its workers, through the inspector. */
#pragma once

#include "runtime/runtime.h"

/* An inspector that we opened is closed again, whatever else fails. */
struct error *node_inject(struct runtime_host *host);
