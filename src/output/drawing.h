/* What all pictures share. */
#pragma once

#include <stdint.h>
#include <stdio.h>

#include "trace/tier.h"

/* As 0xRRGGBB. */
extern const uint32_t drawing_tier_colours[TIER_COUNT];

/* A stranger's text, as the content of an XML element. */
void drawing_put_text(FILE *out, const char *text);
