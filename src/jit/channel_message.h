/* What the messages of the channel mean. */
#pragma once

#include "base/cursor.h"
#include "jit/code.h"

/*
 * `body` is our own copy, of a message that was sent before `now`. False if it makes no sense; one
 * of an unknown type is skipped.
 */
bool channel_message_deliver(uint32_t type, struct cursor body, uint64_t now,
                             const struct code_sink *sink);
