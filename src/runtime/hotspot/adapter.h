/*
 * An adapter stands between the interpreter's calling convention and the compilers'. It takes the
 * return address into rax, notes the caller's stack pointer in r13, makes room for the arguments
 * and puts the return address back. The instructions so far tell how far it has come.
 */
#pragma once

#include "runtime/hotspot/blob.h"

bool adapter_leave(struct jvm *jvm, struct walk *walk, const struct place *place);
