/* The frames of compiled methods and of the wrappers round native ones. */
#pragma once

#include "runtime/hotspot/blob.h"

enum step compiled_step(struct jvm *jvm, struct walk *walk, struct blob *blob, uint64_t address);
