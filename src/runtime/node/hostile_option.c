#include "runtime/node/hostile_option.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

/*
 * Under these Node refuses the addon. Under all but the first, a strange preload is fatal, or ends
 * up in the snapshot that is built.
 */
static const char *const hostile_options[] = {
    "--no-addons",
    "--permission",
    "--experimental-permission",
    "--experimental-policy",
    "--build-snapshot",
    "--build-snapshot-config",
    "--experimental-sea-config",
    "--build-sea",
};

static bool is_option_character(char character)
{
    return isalnum((unsigned char)character) || character == '-' || character == '_';
}

/* Node takes an underscore for a dash. */
const char *node_hostile_option_in(const char *text)
{
    AUTO_FREE char *dashed = text_copy(text);
    for (char *underscore = dashed; (underscore = strchr(underscore, '_'));)
        *underscore = '-';
    for (size_t index = 0; index < COUNT_OF(hostile_options); index++) {
        const char *option = hostile_options[index];
        for (const char *at = strstr(dashed, option); at; at = strstr(at + 1, option))
            if (!is_option_character(at[strlen(option)]))
                return option;
    }
    return NULL;
}
