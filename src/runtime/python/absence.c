#include "runtime/python/absence.h"

#include "runtime/python/launch.h"

#define USE_SUSPEND "use --sampler suspend, which needs ptrace and --event cpu or wall"

struct absence {
    const char *cause;
    const char *fix; /* without its full stop */
};

/* For a version that has them. */
static struct absence explain_trampolines(const struct launch_plan *plan)
{
    if (!plan)
        return (struct absence){"CPython was started without trampolines",
                                "Start it with " TRAMPOLINE_SWITCH "=1"};
    if (python_launch_user_has_chosen(plan))
        return (struct absence){"your own setting did not yield their names",
                                "Unset " TRAMPOLINE_SWITCH " and " TRAMPOLINE_DUMP_SWITCH
                                ", and run Python without -E and -I"};
    if (python_launch_has_unsafe_path(plan))
        return (struct absence){"the command or the working directory is not UTF-8, and CPython's "
                                "trampolines fail on such paths",
                                "Rename it, or set " TRAMPOLINE_SWITCH
                                "=1 if no Python file has such a path"};
    if (plan->counts_on_captures)
        return (struct absence){"this CPython could not be read from outside",
                                "Set " TRAMPOLINE_SWITCH "=1"};
    return (struct absence){"CPython wrote no perf map, as happens with -E or -I, a cleared "
                            "environment, a read-only /tmp or a build without trampolines",
                            "Add -X perf to Python's options"};
}

void python_note_absence(struct runtime_host *host, struct python_ways ways)
{
    struct absence absence = {"this CPython has no trampolines, and cannot be read from outside",
                              "Use a 64-bit CPython, 3.11 or later"};
    if (ways.has_trampolines)
        absence = explain_trampolines(host->plan);
    else if (ways.is_readable)
        absence = (struct absence){"CPython 3.11 has no trampolines, and only the suspend sampler "
                                   "reads its frames",
                                   "Use CPython 3.12 or later"};
    AUTO_FREE char *cause = text_format("no Python functions are shown: %s", absence.cause);
    AUTO_FREE char *fix =
        text_format("%s%s.", absence.fix, ways.is_readable ? "; or " USE_SUSPEND : "");
    host->note(host, cause, fix);
}
