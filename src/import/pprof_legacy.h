/* The forms that pprof read before its protobuf: they are refused by name. */
#pragma once

#include "import/importer.h"

extern const struct importer pprof_legacy_importer;
