/*
 * Activities that have stacks are events. Each happening is one sample, and their periods add up
 * to the exact bytes or nanoseconds. The type that it is about is the sample's one label.
 */
#pragma once

#include "profile/profile.h"

#define TYPE_LABEL "type="

/* Stands as a kind for the blocks of ACTIVITY_MALLOC that no ACTIVITY_FREE ended. */
#define ACTIVITY_LEAK ACTIVITY_KIND_LIMIT

/* 0 if the profile has none for this kind. */
uint32_t activity_event(const struct profile *profile, uint32_t kind);

/* The same, but adds it if the kind is one that has an event. */
uint32_t activity_add_event(struct profile *profile, uint32_t kind);

/* What one sample of such an event is: "allocation". */
const char *activity_noun(uint32_t kind);

/* `stack` is in whichever numbering the profile's samples have at the time. */
void activity_add_samples(struct profile *profile, const struct profile_activity *activity,
                          uint32_t stack, struct profile_context context);

/* Once processes and times are final. */
void activities_find_leaks(struct profile *profile);
