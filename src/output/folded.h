/* Folded stacks: one line for each distinct stack, root first, and then its weight. */
#pragma once

#include "output/exporter.h"

/* With `threads`, each stack starts with a frame for its process and one for its thread. */
extern const struct exporter folded_exporter;
