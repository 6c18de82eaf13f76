/*
 * A small recording can hold more than a profile may, and loading it up to that limit would take
 * gigabytes. So one whose chunks unpack to enough for that is counted first.
 */
#pragma once

#include "base/source.h"

/* Looks ahead in the source. It counts too few if in doubt, so the loader must still check. */
struct error *recording_census_check(struct source *source);
