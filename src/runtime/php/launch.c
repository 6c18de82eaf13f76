#include "runtime/php/launch.h"

#include <string.h>
#include <unistd.h>

#include "base/alloc.h"

#define FOLDERS "PHP_INI_SCAN_DIR"

bool php_launch_asks_for_map(const struct launch_plan *plan)
{
    if (!plan || strchr(plan->agent_directory, ':'))
        return false;
    for (char *const *word = plan->command; *word; word++)
        if (strstr(*word, "opcache.jit_debug"))
            return false;
    AUTO_FREE char *file = text_format("%s/php/jitsight.ini", plan->agent_directory);
    return access(file, R_OK) == 0;
}

/*
 * Ours comes first, so that the user's files overrule it. An empty folder in the list stands for
 * PHP's own, while an empty list means none.
 */
void php_prepare_launch(struct launch_plan *plan)
{
    if (!php_launch_asks_for_map(plan))
        return;
    const char *own = getenv(FOLDERS);
    AUTO_FREE char *folders =
        text_format("%s/php%s%s", plan->agent_directory, !own || *own ? ":" : "", own ? own : "");
    launch_plan_set(plan, FOLDERS, folders);
}
