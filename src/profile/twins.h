/* Processes, threads and compilations that several recordings of one boot each describe. */
#pragma once

#include "profile/profile.h"

/* Makes each one item. Runs must know their boot, and times must still be the files' own. */
void twins_join(struct profile *profile);
