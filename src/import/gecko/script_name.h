/*
 * A script frame reads "name (url:line:column)", or "url:line:column" for a function without a
 * name, or "url" for a script's top level. "[source]" may follow, a number that we do not need.
 */
#pragma once

#include "import/builder.h"

/*
 * Cuts `text` into the function's parts. Unless the frame `is_certain` to be a script's, a text
 * with neither a position nor a source is left as it is, and gives false.
 */
bool gecko_script_name_read(char *text, bool is_certain, struct import_function *function);
