#include "runtime/hotspot/flags.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "runtime/hotspot/flag_table.h"

#define FLAG_NAME "DebugNonSafepoints"
/* The library's data follows its code. */
#define LIBRARY_LIMIT (256 * MIB)

/* The open file stays with this address space, so neither an exec nor a reused pid can get the
 * write. */
static bool set_flag(const struct process *process, const struct vm_flag *flag)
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
    struct vm_flag flag;
    if (!flag_table_find(jvm, FLAG_NAME, &flag) || flag.value - jvm->library.start >= LIBRARY_LIMIT)
        return false;
    return remote_number(&jvm->remote, flag.value, 1) ||
           (jvm->host->plan && flag.is_default && set_flag(jvm->host->process, &flag));
}
