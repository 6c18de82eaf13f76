/*
 * Code whose JIT has stated the form of its frame: CODE_FIXED_FRAME, or a CODE_PIECE with
 * CODE_FRAME_POINTER. The statement holds at calls and in the body, but not in a prologue or an
 * epilogue, which the instructions give away.
 */
#pragma once

#include "unwind/walk.h"

/* STEP_DECLINED for other code. */
enum step stated_rule_leave(struct walk *walk, const struct place *place);
