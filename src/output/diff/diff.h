/* The changes between runs, for people, for scripts and as a picture. */
#pragma once

#include <stdio.h>

#include "base/units.h"
#include "output/export/flame.h"
#include "query/diff/changes.h"

/* `verbose` lists every row, changed or not. */
void diff_write_text(FILE *out, const struct changes *changes, bool verbose);
void diff_write_json(FILE *out, const struct changes *changes);
void diff_write_svg(FILE *out, const struct changes *changes, const struct flame_options *options);

/* "+10.2%" of what it was, "new" or "gone". */
struct units_text diff_percent_text(const struct estimate *estimate);
