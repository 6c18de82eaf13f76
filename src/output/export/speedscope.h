/* speedscope's own JSON: a profile for each thread, in order of time. */
#pragma once

#include "output/exporter.h"

extern const struct exporter speedscope_exporter;
