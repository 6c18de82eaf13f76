/* The runtimes' own source, for the commands that show a profile's. The rows are in table.c. */
#pragma once

#include "base/source_kit.h"

/* Ends with NULL. */
extern const struct source_kit *const source_kits[];
