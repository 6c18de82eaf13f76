/* A perf map by itself: the names and places of code, without times or samples. */
#pragma once

#include "import/importer.h"

extern const struct importer bare_perf_map_importer;
