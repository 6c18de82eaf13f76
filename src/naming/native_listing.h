/* The line table of a hot native function, and the names of what it calls. */
#pragma once

#include "binary/names.h"
#include "naming/catalog.h"

/* Fills as many scopes as the name has. */
void native_scopes_describe(struct catalog *catalog, const struct native_name *name,
                            uint32_t module, struct scope scopes[NATIVE_SCOPE_LIMIT]);

/* The function lies at `bounds`, and is `code` in the recording. */
void native_listing_write(struct catalog *catalog, const struct binary *binary, struct names *names,
                          struct symbol bounds, uint32_t code);
