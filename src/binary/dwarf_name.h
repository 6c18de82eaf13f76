/* What DWARF calls a function. The same for its every inlined call, part and clone. */
#pragma once

#include "binary/dwarf_index.h"
#include "binary/symbol_name.h"

/*
 * From the linkage name. C++ without one, as GCC leaves static functions and lambdas, is spelt from
 * its scopes and parameters. The name is "" if there is none.
 */
struct readable_name dwarf_name_of_function(struct dwarf_index *index, Dwarf_Die *origin,
                                            struct arena *arena);
