#include "runtime/mono/launch.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "runtime/other_vms.h"

#define OPTIONS "MONO_ENV_OPTIONS"
#define LIBRARY_PATH "LD_LIBRARY_PATH"

static bool may_run_deno(char *const *command)
{
    if (text_starts_with(path_basename(command[0]), "mono"))
        return false;
    for (; *command; command++) {
        if (other_vms_names_deno(*command))
            return true;
    }
    return false;
}

const char *mono_launch_obstacle(const struct launch_plan *plan)
{
    AUTO_FREE char *module = text_format("%s/mono/" MONO_MODULE_FILE, plan->agent_directory);
    if (access(module, R_OK) != 0)
        return "Build jitsight with Mono's headers (libmono-2.0-dev), and install it whole.";
    if (strpbrk(module, ":;$"))
        return "Move jitsight to a folder without ':', ';' or '$' in its path.";
    if (may_run_deno(plan->command))
        return "Leave the word deno out of the command: its --allow-run=LIST forbids " LIBRARY_PATH
               ".";
    return NULL;
}

/* Mono takes no path for a module. The folder comes last and holds nothing else. */
static void add_library_folder(struct launch_plan *plan)
{
    const char *own = getenv(LIBRARY_PATH);
    AUTO_FREE char *folders =
        text_format("%s%s%s/mono", own ? own : "", own && *own ? ":" : "", plan->agent_directory);
    launch_plan_set(plan, LIBRARY_PATH, folders);
}

void mono_prepare_launch(struct launch_plan *plan)
{
    if (mono_launch_obstacle(plan))
        return;
    /* Precompiled code reports no calls, so Mono must compile all of it anew. */
    bool counts_calls = plan->tracing && trace_request_has(&plan->tracing->request, ACTIVITY_CALL);
    /* Ours comes first: the user's options may end with a program and its arguments. */
    const char *own = getenv(OPTIONS);
    AUTO_FREE char *options = text_format(
        "--profile=jitsight%s%s%s", counts_calls ? " -O=-aot" : "", own ? " " : "", own ? own : "");
    launch_plan_set(plan, OPTIONS, options);
    add_library_folder(plan);
}
