/* The routines within the JVM's blobs of stubs, each under its own name. */
#pragma once

#include "runtime/hotspot/blob.h"

struct stub_names *stub_names_new(void);

/* Tells the recorder of the routines that the JVM has generated since the last call. */
void stub_names_poll(struct jvm *jvm);

/* Whether the blob holds routines that have names of their own. */
bool stub_names_divide(const struct jvm *jvm, const struct blob *blob);

/* NULL if no known routine is there. */
struct code *stub_names_find(const struct jvm *jvm, uint64_t address);

void stub_names_free(struct stub_names *names);
