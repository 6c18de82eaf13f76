/* The files of Mono's log profiler. */
#pragma once

#include "import/importer.h"

extern const struct importer mlpd_importer;
