#include "target/mapping_path.h"

#include <string.h>

#include "base/text.h"

#define DELETED_SUFFIX " (deleted)"
#define ESCAPED_LINE_END "\\012"

void mapping_path_unescape(char *path)
{
    for (char *at = path; (at = strstr(at, ESCAPED_LINE_END));) {
        const char *rest = at + strlen(ESCAPED_LINE_END);
        *at++ = '\n';
        memmove(at, rest, strlen(rest) + 1);
    }
}

char *mapping_path_without_deletion(const char *path)
{
    bool deleted = text_ends_with(path, DELETED_SUFFIX);
    return text_copy_n(path, strlen(path) - (deleted ? strlen(DELETED_SUFFIX) : 0));
}

bool mapping_path_is_shared_memory(const char *path)
{
    static const char *const starts[] = {"/memfd:", "/dev/zero", "/SYSV", "/anon_hugepage", NULL};
    return text_starts_with_any(path, starts);
}
