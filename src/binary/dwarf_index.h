/*
 * Which functions DWARF has at an address, and in which scopes they were declared. libdw searches a
 * whole unit for each such question; we walk a unit once, when it is first asked about.
 */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "base/map.h"
#include "binary/symbol_index.h"

struct dwarf_index {
    Dwarf *dwarf;
    const struct symbol_index *symbols;
    struct spans code; /* each value is the offset of a unit's root */
    struct map units;  /* those that were walked, by their Dwarf_CU */
    bool is_damaged;
};

/* `symbols` is NULL unless the linker was gold, whose discarded functions only they can tell. */
void dwarf_index_start(struct dwarf_index *index, Dwarf *dwarf, const struct symbol_index *symbols);

/* The root of the unit that holds the address. */
bool dwarf_index_unit(struct dwarf_index *index, uint64_t address, Dwarf_Die *root);

/* The physical function, then each inlined call. Gives the outermost `limit` of them. */
size_t dwarf_index_calls(struct dwarf_index *index, Dwarf_Die *root, uint64_t address, size_t limit,
                         Dwarf_Die *calls);

/* The namespace, type or function that an entry stands in. */
bool dwarf_index_parent(struct dwarf_index *index, Dwarf_Die *entry, Dwarf_Die *parent);

/* Where the unit has a copy of the function out of line; 0 if nowhere. */
uint64_t dwarf_index_entry_point(struct dwarf_index *index, Dwarf_Die *root, Dwarf_Die *origin);

/* The entry that all inlined calls and clones of a function refer to. */
Dwarf_Die dwarf_origin_of(Dwarf_Die entry);

void dwarf_index_free(struct dwarf_index *index);
