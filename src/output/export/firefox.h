/* The processed form of the Firefox Profiler, which unlike Firefox's own has weights. */
#pragma once

#include "output/exporter.h"

extern const struct exporter firefox_exporter;
