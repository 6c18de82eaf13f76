#include "launch/agent_directory.h"

#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"

char *agent_directory_find(void)
{
    AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
    char root[] = "/";
    char *folder = program ? dirname(program) : root;
    char *built = text_format("%s/%s", folder, JITSIGHT_AGENT_DIR);
    if (access(built, F_OK) == 0)
        return built;
    free(built);
    return text_format("%s/%s", dirname(folder), JITSIGHT_AGENT_DIR);
}
