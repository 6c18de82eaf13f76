/*
 * Asks JavaScriptCore for its jitdump. It aborts if it cannot write that, and a release that lacks
 * the option complains on standard error, so we ask only where neither is to be expected. The dump
 * goes to /tmp and not to our scratch folder, which a child may outlive.
 */
#pragma once

#include "runtime/launch_plan.h"

#define JSC_SWITCH "JSC_useJITDump"

void jsc_prepare_launch(struct launch_plan *plan);

/* Whether a jitdump is due to us, and not to the user. `plan` may be NULL. */
bool jsc_launch_asked_for_dump(const struct launch_plan *plan);
