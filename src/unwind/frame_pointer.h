/*
 * The kernel does not show the rbp of a blocked thread. Mostly a callee has saved it; where none
 * has, the instructions of the function that needs it say how far above the stack pointer it is.
 */
#pragma once

#include "unwind/walk.h"

/* Makes rbp known for the frame at `place`, which has set it up. False if that cannot be done. */
bool frame_pointer_recover(struct walk *walk, const struct place *place);
