/* A perf map: one line of "ADDRESS SIZE NAME" for each range, in order of address. */
#pragma once

#include <stdio.h>

#include "query/code_layout.h"

/* The first line. It is an entry that covers nothing, since the format has no comments. */
#define MAP_LINES_MARK "0 0 written by jitsight\n"

/* The layout's functions are the profile's, and have their shown names. */
void map_lines_write(FILE *out, const struct profile *profile, const struct code_layout *layout);
