/* pprof's profile.proto. Each kind of value is an event. */
#pragma once

#include "import/importer.h"

extern const struct importer pprof_importer;
