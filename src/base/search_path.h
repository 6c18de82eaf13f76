/* Programs, found as a shell would. */
#pragma once

#include <stdbool.h>

/* Whether a file that we may run has this path, or this name in a folder of PATH. */
bool search_path_has(const char *program);
