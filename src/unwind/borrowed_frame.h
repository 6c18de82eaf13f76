/*
 * Some JITs build no frames: their interpreter jumps to compiled code, which goes on in the
 * interpreter's frame and may extend it. The interpreter's unwind row then leads out of that code
 * too. Nothing states this, so it is believed only where it finds a return address.
 */
#pragma once

#include "unwind/row_step.h"

/* `row` is of the interpreter's body, and counts from rsp. `extra` bytes have been added below. */
bool borrowed_frame_fits(struct walk *walk, const struct short_row *row, uint32_t extra);

/* STEP_DECLINED unless it fits. */
enum step borrowed_frame_leave(struct walk *walk, const struct short_row *row, uint32_t extra);
