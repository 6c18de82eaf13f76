/*
 * From what V8 says to a site for every instruction. V8 notes a position only where it changes, and
 * none for the slow paths that follow the body. Those belong to the jumps that lead to them.
 */
#pragma once

#include "runtime/node/inlining_sites.h"

/* `bytes` holds the code. The first site is at 0. */
void inlining_flow_place(struct inlining_sites *sites, const struct inlining_facts *facts,
                         const uint8_t *bytes);
