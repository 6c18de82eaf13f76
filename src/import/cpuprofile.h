/* V8's .cpuprofile, with a list of nodes or with the older tree. */
#pragma once

#include "import/importer.h"

extern const struct importer cpuprofile_importer;
