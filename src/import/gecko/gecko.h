/* What Firefox's own profiler writes, and what `export --to firefox` does. */
#pragma once

#include "import/importer.h"

extern const struct importer gecko_importer;
