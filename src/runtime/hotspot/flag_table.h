/* The JVM's table of its -XX flags. */
#pragma once

#include "runtime/hotspot/jvm.h"

struct vm_flag {
    uint64_t name; /* the addresses of both, in the JVM */
    uint64_t value;
    bool is_default;
};

/* It searches the whole table. */
bool flag_table_find(struct jvm *jvm, const char *wanted, struct vm_flag *flag);

/* False too for a flag that this JVM does not have. */
bool flag_table_is_on(struct jvm *jvm, const char *name);
