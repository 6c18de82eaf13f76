/*
 * Puts the profile that a VM took of itself into the finished recording. Where it has samples of a
 * thread, they take the place of ours, at our rate; ours move to an event of their own. The result
 * is written beside the recording and then renamed, so a failure leaves that as it was.
 */
#pragma once

#include "runtime/launch_plan.h"
#include "store/pauses.h"

/* If the VM's profile is missing or unreadable, the recording gets a note that says so. */
struct error *graft_import(const char *recording, const struct launch_import *import,
                           const struct pauses *pauses);
