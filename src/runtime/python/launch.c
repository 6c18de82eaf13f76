#include "runtime/python/launch.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

bool python_launch_user_has_chosen(const struct launch_plan *plan)
{
    for (char *const *word = plan->command; *word; word++)
        if (text_starts_with(*word, "-Xperf") || text_starts_with(*word, TRAMPOLINE_SWITCH "=") ||
            (strcmp(*word, "-X") == 0 && word[1] && text_starts_with(word[1], "perf")))
            return true;
    return is_set(TRAMPOLINE_SWITCH) || is_set(TRAMPOLINE_DUMP_SWITCH);
}

static bool is_utf8(const char *text)
{
    uint32_t character;
    for (size_t length = 1; length && *text; text += length)
        length = text_decode_utf8(text, &character);
    return !*text;
}

/* With trampolines, code from a file whose path is not UTF-8 raises an exception. */
bool python_launch_has_unsafe_path(const struct launch_plan *plan)
{
    for (char *const *word = plan->command; *word; word++)
        if (!is_utf8(*word))
            return true;
    AUTO_FREE char *directory = getcwd(NULL, 0);
    return directory && !is_utf8(directory);
}

/* CPython refuses to start if it cannot make its trampolines. It inherits any such ban from us. */
static bool may_make_code(void)
{
    void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return false;
    bool allowed = mprotect(page, 1, PROT_READ | PROT_EXEC) == 0;
    munmap(page, 1);
    return allowed;
}

bool python_launch_uses_trampolines(const struct launch_plan *plan)
{
    return plan && !plan->counts_on_captures && !python_launch_user_has_chosen(plan) &&
           !python_launch_has_unsafe_path(plan) && may_make_code();
}

void python_launch_prepare(struct launch_plan *plan)
{
    if (python_launch_uses_trampolines(plan))
        launch_plan_set(plan, TRAMPOLINE_SWITCH, "1");
}
