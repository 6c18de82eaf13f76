/*
 * DebugNonSafepoints, which makes the compilers record what they inlined between calls too. Every
 * environment variable that could pass it makes the JVM print a line on standard error, so in a JVM
 * that we launched we set the flag's byte ourselves, as it starts. The compilers read it once for
 * each compilation, and generate the same code.
 */
#pragma once

#include "runtime/hotspot/jvm.h"

/* Whether it is on now. An attached JVM, and one whose user has set the flag, is only read. */
bool flags_want_dense_scopes(struct jvm *jvm);
