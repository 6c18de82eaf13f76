#include "runtime/hotspot/flag_table.h"

#include <string.h>

#define FLAG_LIMIT 10000
#define NAME_BYTES 64
/* The low bits of a flag's own flags say who set it; 0 is nobody. */
#define ORIGIN_MASK 0xf

bool flag_table_find(struct jvm *jvm, const char *wanted, struct vm_flag *flag)
{
    const struct vm_tables *tables = &jvm->tables;
    uint64_t entry = jvm_read_named(jvm, 0, "JVMFlag::flags|Flag::flags");
    uint64_t count = jvm_read_named(jvm, 0, "JVMFlag::numFlags|Flag::numFlags");
    uint64_t stride = vm_tables_size(tables, "JVMFlag|Flag");
    struct vm_field name = vm_tables_field(tables, "JVMFlag::_name|Flag::_name");
    struct vm_field value = vm_tables_field(tables, "JVMFlag::_addr|Flag::_addr");
    struct vm_field origin = vm_tables_field(tables, "JVMFlag::_flags|Flag::_flags");
    for (size_t i = 0; value.present && origin.present && i < MIN(count, FLAG_LIMIT);
         i++, entry += stride) {
        char text[NAME_BYTES];
        flag->name = jvm_read(jvm, entry, name);
        if (remote_text(&jvm->remote, flag->name, text, sizeof text) && strcmp(text, wanted) == 0) {
            flag->value = remote_pointer(&jvm->remote, entry + value.offset);
            flag->is_default =
                !(remote_number(&jvm->remote, entry + origin.offset, 1) & ORIGIN_MASK);
            return true;
        }
    }
    return false;
}

bool flag_table_is_on(struct jvm *jvm, const char *name)
{
    struct vm_flag flag;
    return flag_table_find(jvm, name, &flag) && remote_number(&jvm->remote, flag.value, 1);
}
