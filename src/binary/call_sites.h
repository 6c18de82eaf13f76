/*
 * Which frames tail calls hid. DWARF names the function that a call enters, and lists the jumps by
 * which that may leave for others. A name counts only if the machine code leads to it too.
 */
#pragma once

#include "binary/dwarf_index.h"
#include "binary/names.h"

/* Start with only `index` set. */
struct call_sites {
    struct dwarf_index *index;
    struct map functions; /* those that were read, by the `addr` of their entries */
};

/* As `names_find_tail_chain`, which see. `chain` is empty beforehand. */
void call_sites_find_chain(struct call_sites *sites, const struct binary *binary, uint64_t call,
                           uint64_t callee, struct tail_chain *chain);

void call_sites_free(struct call_sites *sites);
