/* Unpacks a gzipped source, within a limit that stops a bomb early. */
#pragma once

#include "base/source.h"

/* It may unpack to this, and to so many times what has been read. */
#define GUNZIP_ALLOWANCE (64 * MIB)
#define GUNZIP_RATIO_LIMIT 250

/* Ends the message for a file that stops early. */
#define GUNZIP_CUT_OFF "it is cut off"

/* Gives `source` itself, or one that has taken it. */
struct source *gunzip_if_packed(struct source *source);
