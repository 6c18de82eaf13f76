/* Trace events, for Perfetto: stacks as nested slices over time, with markers and counters. */
#pragma once

#include "output/exporter.h"

extern const struct exporter chrome_exporter;
