/* Text as people save it: with a byte-order mark, or in UTF-16. */
#pragma once

#include "base/source.h"

/* Gives `source` itself, or one that has taken it. Either gives no mark, and UTF-8 for UTF-16. */
struct source *text_source_decode(struct source *source);
