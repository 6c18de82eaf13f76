/*
 * What the parts of the library share: its tie to whichever recorder there is. A part sends through
 * `library_sender` while it has a recorder, and keeps (kept.h) what a later one will need.
 */
#pragma once

#include "sender.h"

extern __attribute__((visibility("hidden"))) struct channel_anchor library_anchor;
extern __attribute__((visibility("hidden"))) struct sender library_sender;

static inline bool library_has_recorder(void)
{
    return __builtin_expect(atomic_load(&library_anchor.active), 0);
}
