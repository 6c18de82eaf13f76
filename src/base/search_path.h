/* Programs, found as execvp would. */
#pragma once

#include <stdbool.h>

/*
 * The file that we may run which has this path, or this name in a folder of PATH: its path with
 * links resolved, which the caller frees. Or NULL.
 */
char *search_path_find(const char *program);

bool search_path_has(const char *program);
