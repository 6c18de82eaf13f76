/*
 * The part "pairs/EVENT": which functions of two profiles are the same one, by the rules of `diff`.
 * It is JSON: `before` and `after` give each function a number, or 0 if it has no such sample, and
 * `pools` gives a name to each number that stands for several.
 */
#pragma once

#include "output/viewer/parts.h"

extern const struct viewer_part_kind pairs_part;
