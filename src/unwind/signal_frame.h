/* The frames that Linux builds for a signal handler, where no unwind table describes them. */
#pragma once

#include "unwind/walk.h"

#define SIGNAL_RETURN_BYTES 9

/* Whether the code returns from a signal: a handler's return address points at it. */
bool signal_frame_recognise(const uint8_t *code, size_t size, unsigned word_size);

/* At such a return address: goes to the code that the signal interrupted. */
enum step signal_frame_leave(struct walk *walk);
