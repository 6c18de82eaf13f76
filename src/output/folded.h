/* Folded stacks: one line for each distinct stack, root first, and then its weight. */
#pragma once

#include <stdio.h>

#include "query/view.h"

/* With `threads`, each stack starts with a frame for its process and one for its thread. */
void folded_write(FILE *out, const struct view *view, bool threads);
