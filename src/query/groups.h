/* The one pass over a profile's samples. */
#pragma once

#include "query/selection.h"

/* Makes the groups of the samples that the choice keeps, and counts those of the event. */
void groups_gather(struct selection *selection);
