#include "runtime/version_text.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"

#define CONSTANTS_LIMIT (4 * MIB)

void version_text_find(const struct binary *binary, const char *section_name, const char *prefix,
                       char *version, size_t size)
{
    struct symbol section;
    if (!binary_find_section(binary, section_name, &section))
        return;
    size_t length = MIN(section.size, CONSTANTS_LIMIT);
    AUTO_FREE char *bytes = allocate(length + 1);
    length = binary_read(binary, section.address, bytes, length);
    bytes[length] = '\0';
    for (const char *at = bytes; (at = memmem(at, bytes + length - at, prefix, strlen(prefix)));) {
        at += strlen(prefix);
        if (isdigit((unsigned char)*at)) {
            snprintf(version, size, "%.*s", (int)strcspn(at, " \r\n"), at);
            return;
        }
    }
}
