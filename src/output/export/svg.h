/* A view as a flame graph. */
#pragma once

#include "output/exporter.h"

extern const struct exporter svg_exporter;
