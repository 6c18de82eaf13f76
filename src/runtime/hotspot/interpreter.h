/* The interpreter's frames. Its code is one blob, made of a small piece for each bytecode and
 * entry. */
#pragma once

#include "runtime/hotspot/blob.h"

struct interpreter *interpreter_new(void);

/* Quicker than a look-up, but false until a frame has been stepped. */
bool interpreter_holds(const struct jvm *jvm, uint64_t address);

enum step interpreter_step(struct jvm *jvm, struct walk *walk, struct blob *blob, uint64_t address);

void interpreter_free(struct interpreter *interpreter);
