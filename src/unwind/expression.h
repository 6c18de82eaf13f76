/* The DWARF expressions of unwind rules, as in PLTs, signal frames and realigned stacks. */
#pragma once

#include "unwind/walk.h"

/* `bias` is added to addresses in the expression. `cfa`, unless NULL, is pushed first. */
bool expression_evaluate(struct walk *walk, const struct cfi_rule *rule, uint64_t bias,
                         const uint64_t *cfa, uint64_t *result);
