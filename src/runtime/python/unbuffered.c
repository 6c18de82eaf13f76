#include "runtime/python/unbuffered.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "target/procfs.h"

#define OPTIONS_WITH_VALUES "cmWX"

/* The program's own -u passes too, which does no harm: its writes are only finished for it. */
static bool has_option(const char *command)
{
    for (const char *at = command; (at = strstr(at, " -"));) {
        at += strlen(" -");
        if (memchr(at, 'u', strcspn(at, " -" OPTIONS_WITH_VALUES)))
            return true;
    }
    return false;
}

bool python_drops_unwritten(pid_t pid, int descriptor)
{
    if (descriptor != STDOUT_FILENO && descriptor != STDERR_FILENO)
        return false;
    AUTO_FREE char *link = text_format("/proc/%d/exe", pid);
    AUTO_FREE char *program = realpath(link, NULL);
    AUTO_FREE char *command = procfs_command(pid);
    if (!command || !strstr(program ? path_basename(program) : command, "python"))
        return false;
    AUTO_FREE char *variable = procfs_variable(pid, "PYTHONUNBUFFERED");
    return variable || has_option(command);
}
