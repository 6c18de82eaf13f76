/*
 * Puts the recordings of a profile on one timeline. Those from one boot of one machine share a
 * clock, and keep their real distances; the boots lie end to end, in the order of their files.
 */
#pragma once

#include "profile/profile.h"

/* Every time then counts from the start of the profile. */
void timeline_make(struct profile *profile);
