#include "runtime/hotspot/flags.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

#define FLAG_NAME "DebugNonSafepoints"
#define FLAG_LIMIT 10000
/* The low bits of a flag's own flags say who set it; 0 is nobody. */
#define ORIGIN_MASK 0xf
/* The library's data follows its code. */
#define LIBRARY_LIMIT (256 * MIB)

struct flag {
    uint64_t name;
    uint64_t value;
    bool is_default;
};

static bool find_flag(struct jvm *jvm, struct flag *flag)
{
    const struct vm_tables *tables = &jvm->tables;
    uint64_t entry = jvm_read(jvm, 0, vm_tables_field(tables, "JVMFlag::flags|Flag::flags"));
    uint64_t count = jvm_read(jvm, 0, vm_tables_field(tables, "JVMFlag::numFlags|Flag::numFlags"));
    uint64_t stride = vm_tables_size(tables, "JVMFlag|Flag");
    struct vm_field name = vm_tables_field(tables, "JVMFlag::_name|Flag::_name");
    struct vm_field value = vm_tables_field(tables, "JVMFlag::_addr|Flag::_addr");
    struct vm_field origin = vm_tables_field(tables, "JVMFlag::_flags|Flag::_flags");
    for (size_t i = 0; value.present && origin.present && i < MIN(count, FLAG_LIMIT);
         i++, entry += stride) {
        char text[sizeof FLAG_NAME];
        flag->name = jvm_read(jvm, entry, name);
        if (remote_text(&jvm->remote, flag->name, text, sizeof text) &&
            strcmp(text, FLAG_NAME) == 0) {
            flag->value = remote_pointer(&jvm->remote, entry + value.offset);
            flag->is_default =
                !(remote_number(&jvm->remote, entry + origin.offset, 1) & ORIGIN_MASK);
            return flag->value - jvm->library.start < LIBRARY_LIMIT;
        }
    }
    return false;
}

/* The open file stays with this address space, so neither an exec nor a reused pid can get the
 * write. */
static bool set_flag(const struct process *process, const struct flag *flag)
{
    AUTO_FREE char *path = text_format("/proc/%d/mem", process->pid);
    AUTO_CLOSE int memory = open(path, O_RDWR | O_CLOEXEC);
    char name[sizeof FLAG_NAME];
    uint8_t value;
    if (memory < 0 || file_read_at(memory, flag->name, name, sizeof name) != sizeof name ||
        memcmp(name, FLAG_NAME, sizeof name) != 0 ||
        file_read_at(memory, flag->value, &value, 1) != 1 || value != 0)
        return false;
    value = 1;
    return pwrite(memory, &value, 1, (off_t)flag->value) == 1;
}

bool flags_want_dense_scopes(struct jvm *jvm)
{
    struct flag flag;
    if (!find_flag(jvm, &flag))
        return false;
    return remote_number(&jvm->remote, flag.value, 1) ||
           (jvm->host->plan && flag.is_default && set_flag(jvm->host->process, &flag));
}
