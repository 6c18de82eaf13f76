/* What `perf script` prints, with or without call chains. */
#pragma once

#include "import/importer.h"

extern const struct importer perf_script_importer;
