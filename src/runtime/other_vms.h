/* What we know of the VMs that have no folder here. */
#pragma once

#include <stdbool.h>

/* How this program's JIT code can get names. */
const char *other_vms_fix(const char *program);

/* Deno trips over variables that are meant for others. `word` may be a whole line for a shell. */
bool other_vms_names_deno(const char *word);
