/*
 * A frame that says what kind of code ran, where the VM does not tell which: "(interpreted)". It is
 * code that no map holds, and that a runtime's step puts into stacks.
 */
#pragma once

#include "unwind/walk.h"

/* One reference. `module` is a literal. In TIER_INTERPRETER it is managed. */
struct code *stand_in_new(const char *name, const char *module, enum tier tier);

void stand_in_add(struct walk *walk, struct code *stand_in, uint64_t address);

/* For a function whose name is missing, so that it counts as unnamed. `name` starts "[unknown". */
struct code *stand_in_new_unknown(const char *name, const char *module, enum tier tier);

/* Has `quality` count the stack under `problem`, unless that is NULL. */
void stand_in_add_for(struct walk *walk, struct code *stand_in, uint64_t address,
                      const struct problem *problem);
