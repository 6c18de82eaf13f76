#include "target/task_text.h"

#include <stdlib.h>
#include <string.h>

bool task_text_stat(const char *text, struct stat_line *line)
{
    const char *name = strchr(text, '(');
    char *at = strrchr(text, ')');
    if (!name || !at || at < name || strlen(at) < strlen(") S"))
        return false;
    *line = (struct stat_line){name + 1, (int)(at - name - 1), .state = at[strlen(") ")]};
    at += strlen(") S");
    for (size_t i = STAT_STATE + 1; i < STAT_FIELD_COUNT; i++)
        line->fields[i] = strtoull(at, &at, 10);
    return true;
}

/* The kernel escapes line ends in the task's name, so that cannot pose as a field. */
const char *task_text_field(const char *status, const char *label)
{
    const char *found = strstr(status, label);
    return found ? found + strlen(label) + strspn(found + strlen(label), " \t") : "";
}

uint64_t task_text_number(const char *status, const char *label, int base)
{
    return strtoull(task_text_field(status, label), NULL, base);
}
