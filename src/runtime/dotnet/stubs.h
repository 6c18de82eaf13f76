/*
 * The runtime's stubs make no frame and no call: they push two words at most, and jump on. Several
 * kinds are never announced (call counters, import thunks), or with a wrong size or address.
 */
#pragma once

#include "runtime/dotnet/outlines.h"
#include "unwind/walk.h"

/* What stands in stacks for a stub that was not announced, or for all of them. It has one byte. */
struct code *dotnet_unannounced_stub_new(uint64_t address);

/* Without `unannounced`, such a stub is left rightly but stays unnamed. */
enum step dotnet_step_stub(struct walk *walk, const struct place *place, struct code *unannounced,
                           struct dotnet_outlines *outlines);
