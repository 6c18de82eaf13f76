/* Leaving the innermost frame by the instructions that it is about to run. */
#pragma once

#include "unwind/walk.h"

/* STEP_DECLINED for a frame that was not interrupted, and where they lead to no return address. */
enum step look_ahead_leave(struct walk *walk);
