/* The JVM's table of its -XX flags. */
#pragma once

#include "runtime/hotspot/jvm.h"

/* False too for a flag that this JVM does not have. It searches the whole table. */
bool flag_table_is_on(struct jvm *jvm, const char *name);
