/* A collection, or a heap shot, of a JVM that has no agent of ours. */
#pragma once

#include "runtime/hotspot/jvm.h"

/* It waits for the JVM. A failure leaves a note that says why. */
bool attach_grant(struct jvm *jvm, enum wish wish);
