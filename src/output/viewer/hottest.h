/* What an exported page should hold first, by the samples of the selection that it opens with. */
#pragma once

#include "output/viewer/parts.h"

/* Each adds all that some stack has, the hottest first. Free `keys->all`. */
void hottest_functions(const struct viewer_subject *subject, struct viewer_keys *keys);
void hottest_code(const struct viewer_subject *subject, struct viewer_keys *keys);
