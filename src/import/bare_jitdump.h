/* A jitdump by itself: code with its bytes, lines and moves, without samples. */
#pragma once

#include "import/importer.h"

extern const struct importer bare_jitdump_importer;
