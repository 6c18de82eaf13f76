#include "runtime/other_vms.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

/* By the program's name without its version. */
static const struct {
    const char *program;
    const char *fix;
} switches[] = {
    {"bun", "Set BUN_JSC_useJITDump=1."},
    {"deno", "Give deno --v8-flags=--perf-basic-prof,--interpreted-frames-native-stack."},
    {"julia", "Set ENABLE_JITPROFILING=1."},
    {"pypy", "None is known: PyPy 7.3.16 writes neither a perf map nor a jitdump."},
    {"ruby", "Give ruby --yjit-perf, or with ZJIT --zjit-perf. Both keep frame pointers too."},
};

const char *other_vms_fix(const char *program)
{
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        const char *version = text_after(program, switches[i].program);
        if (version && !version[strspn(version, "0123456789.")])
            return switches[i].fix;
    }
    return "Have its JIT write a perf map (/tmp/perf-PID.map) or a jitdump.";
}

bool other_vms_names_deno(const char *word)
{
    return text_has_word(word, strlen(word), "deno");
}
