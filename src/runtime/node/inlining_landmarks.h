/*
 * For Maglev's code that has no table of positions. The function of each check and each call is
 * certain: they are the landmarks. Maglev keeps an inlined function's body in one piece, so what
 * lies between two landmarks belongs to the functions that those two share.
 */
#pragma once

#include "runtime/node/inlining_jumps.h"
#include "runtime/node/inlining_sites.h"

/* Adds the sites of the body. Returns where that ends, and the slow paths start. */
uint32_t inlining_landmarks_place(struct inlining_sites *sites, const struct inlining_facts *facts,
                                  const struct jumps *jumps);
