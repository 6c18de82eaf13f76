/* What each kind of a program's events does to the recording. A new kind is one row of a table. */
#pragma once

#include "jit/channel_event.h"
#include "record/tracker.h"

struct recording;

/* The sampler's news has reached the event's time. False if it makes no sense. */
bool event_handle(struct recording *recording, struct subject *subject, struct program_event *event,
                  uint64_t round);

/* Once sampling has started again: writes the counters that were set while it was paused. */
void event_resume_counters(struct recording *recording, uint64_t time);
