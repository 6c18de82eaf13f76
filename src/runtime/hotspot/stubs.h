/* The frames of the JVM's generated helpers: stubs, adapters and intrinsic routines. */
#pragma once

#include "runtime/hotspot/blob.h"

struct stub_names *stub_names_new(void);

enum step stub_step(struct jvm *jvm, struct walk *walk, struct blob *blob, uint64_t address);

/* Tells the recorder of the routines that the JVM has generated since the last call. */
void stub_names_poll(struct jvm *jvm);

/* Whether the blob holds routines that have names of their own. */
bool stub_names_divide(const struct jvm *jvm, const struct blob *blob);

void stub_names_free(struct stub_names *names);
