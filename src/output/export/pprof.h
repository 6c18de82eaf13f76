/* pprof's profile.proto, gzipped: stacks with lines and inlined frames, and labels. */
#pragma once

#include "output/exporter.h"

extern const struct exporter pprof_exporter;
