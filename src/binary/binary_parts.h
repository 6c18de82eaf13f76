/* What the rest of this folder may know of a binary. */
#pragma once

#include "binary/binary.h"
#include "binary/debug_file.h"
#include "binary/dynamic.h"

const struct located_file *binary_location(const struct binary *binary);
const struct dynamic *binary_dynamic(const struct binary *binary);

/* The bounds of `.init` or `.fini`, each of which is one function, if the address is in either. */
bool binary_start_up_section(const struct binary *binary, uint64_t address, struct symbol *bounds);

/* Where the first unwind entry after `address` starts; UINT64_MAX if none does. */
uint64_t binary_next_unwind_entry(struct binary *binary, uint64_t address);
