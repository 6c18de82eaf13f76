#include "store/file_series.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define DIGIT_LIMIT 18

/* With its dot; empty if there is none. */
static const char *extension_of(const char *path)
{
    const char *name = path_basename(path);
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? dot : name + strlen(name);
}

char *file_series_path(const char *output, const char *infix, uint64_t number)
{
    const char *extension = extension_of(output);
    return text_format("%.*s-%s%06" PRIu64 "%s", (int)(extension - output), output, infix, number,
                       extension);
}

uint64_t file_series_next(const char *output, const char *infix)
{
    const char *name = path_basename(output);
    const char *extension = extension_of(output);
    AUTO_FREE char *folder = text_format("%.*s.", (int)(name - output), output);
    AUTO_FREE char *prefix = text_format("%.*s-%s", (int)(extension - name), name, infix);
    uint64_t highest = 0;
    DIR *directory = opendir(folder);
    if (!directory)
        return 1;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        const char *digits = text_after(entry->d_name, prefix);
        size_t count = digits ? strspn(digits, "0123456789") : 0;
        uint64_t number = count && count <= DIGIT_LIMIT ? strtoull(digits, NULL, 10) : 0;
        if (number > highest && strcmp(digits + count, extension) == 0)
            highest = number;
    }
    closedir(directory);
    return highest + 1;
}
