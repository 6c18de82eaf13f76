/*
 * Kotlin numbers the lines of inlined code from the end of the file on, and says in the class's
 * source map (JSR 45) what they stand for.
 */
#pragma once

#include "jit/code.h"

/*
 * Inlined code gets the line of its call; 0 if the map knows of none in the class's own file.
 * A map that is not Kotlin's changes nothing.
 */
void kotlin_map_apply(const char *map, struct code_line *lines, size_t count);
