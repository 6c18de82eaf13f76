/* The frames of the JVM's generated helpers: stubs, adapters and intrinsic routines. */
#pragma once

#include "runtime/hotspot/blob.h"

enum step stub_step(struct jvm *jvm, struct walk *walk, struct blob *blob, uint64_t address);
