#include "sampler/suspend_exec.h"

#include <limits.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/file.h"
#include "target/memory.h"

#define VECTOR_LIMIT (4 * KIB)
#define WORD sizeof(uint64_t)

/* An entry of the auxiliary vector, or 0. One that has gained rights hides it from us. */
static uint64_t auxiliary_value(const struct thread_stop *stop, pid_t tid, uint64_t wanted)
{
    AUTO_FREE char *path = text_format("/proc/%d/auxv", tid);
    CLEANUP(buffer_free) struct buffer vector = {0};
    error_free(file_read(path, VECTOR_LIMIT, &vector));
    for (struct cursor in = cursor_over(vector.bytes, vector.size); in.left;) {
        uint64_t type = 0;
        uint64_t value = 0;
        cursor_copy(&in, &type, stop->word_size);
        cursor_copy(&in, &value, stop->word_size);
        if (type == wanted)
            return value;
    }
    return 0;
}

static bool stat_program(pid_t tid, struct stat *program)
{
    AUTO_FREE char *path = text_format("/proc/%d/exe", tid);
    return stat(path, program) == 0;
}

/* AT_SECURE is off where the bits count for nothing, as on a mount with nosuid. */
bool exec_has_lost_rights(const struct thread_stop *stop, pid_t tid)
{
    struct stat program;
    return stop->call == CALL_EXEC && stop->result == 0 && stat_program(tid, &program) &&
           program.st_mode & (S_ISUID | S_ISGID) && auxiliary_value(stop, tid, AT_SECURE);
}

/* It does not for a script, whose arguments have been changed, or a descriptor, now closed. */
static bool names_the_program(struct memory *memory, uint64_t address)
{
    char name[PATH_MAX + 1] = "";
    memory->read(memory, address, name, PATH_MAX);
    AUTO_FREE char *path =
        text_format("/proc/%d/%s/%s", memory->pid, *name == '/' ? "root" : "cwd", name);
    struct stat named;
    struct stat program;
    return stat(path, &named) == 0 && stat_program(memory->pid, &program) &&
           named.st_dev == program.st_dev && named.st_ino == program.st_ino;
}

bool exec_repeat(const struct thread_stop *stop, pid_t tid)
{
    struct memory memory = memory_of_process(tid);
    uint64_t name = auxiliary_value(stop, tid, AT_EXECFN);
    uint64_t stack = stop->registers.value[X86_SP];
    uint64_t count;
    if (stop->word_size != WORD || !names_the_program(&memory, name) ||
        !memory_read(&memory, stack, &count, WORD))
        return false;
    uint64_t arguments = stack + WORD;
    uint64_t environment = arguments + (count + 1) * WORD;
    return thread_stop_make_call(tid, auxiliary_value(stop, tid, AT_SYSINFO_EHDR), SYS_execve,
                                 (uint64_t[]){name, arguments, environment});
}
