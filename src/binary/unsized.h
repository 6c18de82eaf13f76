/* The extent of hand-written code that has neither a size nor an unwind entry. */
#pragma once

#include "binary/binary.h"
#include "binary/spans.h"

/*
 * From the label before `address` up to the next symbol or unwind entry, or the section's end.
 * `symbols` must be all that the file has, or the label would claim the functions that are missing.
 */
bool unsized_label_bounds(struct binary *binary, const struct spans *symbols, uint64_t address,
                          struct symbol *bounds);

/* glibc's dynamic linker has two labels there, `_start` and then this one, or none if stripped. */
#define LINKER_ENTRY_NAME "_dl_start_user"

bool unsized_linker_entry_bounds(struct binary *binary, uint64_t address, struct symbol *bounds);
