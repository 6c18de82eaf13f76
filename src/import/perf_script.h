/* What `perf script` prints, with or without call chains. */
#pragma once

#include "import/importer.h"

/* Where the kernel and perf cut a chain, unless they are told otherwise. */
#define USUAL_CHAIN_LIMIT 127

extern const struct importer perf_script_importer;
