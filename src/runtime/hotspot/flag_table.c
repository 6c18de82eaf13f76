#include "runtime/hotspot/flag_table.h"

#include <string.h>

#define FLAG_LIMIT 10000
#define NAME_BYTES 64

bool flag_table_is_on(struct jvm *jvm, const char *name)
{
    const struct vm_tables *tables = &jvm->tables;
    uint64_t entry = jvm_read(jvm, 0, vm_tables_field(tables, "JVMFlag::flags|Flag::flags"));
    uint64_t count = jvm_read(jvm, 0, vm_tables_field(tables, "JVMFlag::numFlags|Flag::numFlags"));
    uint64_t stride = vm_tables_size(tables, "JVMFlag|Flag");
    struct vm_field label = vm_tables_field(tables, "JVMFlag::_name|Flag::_name");
    struct vm_field value = vm_tables_field(tables, "JVMFlag::_addr|Flag::_addr");
    for (size_t i = 0; value.present && i < MIN(count, FLAG_LIMIT); i++, entry += stride) {
        char text[NAME_BYTES];
        if (remote_text(&jvm->remote, jvm_read(jvm, entry, label), text, sizeof text) &&
            strcmp(text, name) == 0)
            return remote_number(&jvm->remote, remote_pointer(&jvm->remote, entry + value.offset),
                                 1);
    }
    return false;
}
