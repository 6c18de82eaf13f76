#include "runtime/node/old_release.h"

#include "base/search_path.h"
#include "base/text.h"
#include "runtime/node/build.h"
#include "runtime/node/launch.h"
#include "runtime/other_vms.h"

#define V8_OF_NODE_10 6

/* NULL if there is none, or if Deno is to read the variable instead. */
static char *find_node(char *const *command)
{
    for (; *command; command++) {
        if (other_vms_names_deno(*command))
            return NULL;
        char *path = node_is_program(path_basename(*command)) ? search_path_find(*command) : NULL;
        if (path)
            return path;
    }
    return search_path_find("node");
}

bool node_may_be_old_release(char *const *command)
{
    AUTO_FREE char *path = find_node(command);
    struct binary *binary = path ? binary_open_path(path) : NULL;
    int v8 = binary ? node_build_v8_major(binary) : 0;
    binary_release(binary);
    return v8 > 0 && v8 <= V8_OF_NODE_10;
}
