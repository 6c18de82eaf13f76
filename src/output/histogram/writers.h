/* A histogram as terminal bars, as JSON and as a picture. */
#pragma once

#include <stdio.h>

#include "query/histogram/histogram.h"

void histogram_write_text(FILE *out, const struct histogram *histogram);
void histogram_write_json(FILE *out, const struct histogram *histogram);
void histogram_write_svg(FILE *out, const struct histogram *histogram);
