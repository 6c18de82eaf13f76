#include "base/file_url.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define SCHEME "file://"

/* 0 unless the text starts with an escape. */
static char escaped_byte(const char *text)
{
    if (text[0] != '%' || !isxdigit((uint8_t)text[1]) || !isxdigit((uint8_t)text[2]))
        return '\0';
    return (char)strtoul((char[]){text[1], text[2], '\0'}, NULL, 16);
}

char *file_url_to_path(char *url)
{
    if (!text_starts_with(url, SCHEME "/"))
        return url;
    char *out = url;
    for (const char *in = url + strlen(SCHEME); *in && *in != '?' && *in != '#'; out++) {
        char byte = escaped_byte(in);
        if (byte) {
            *out = byte;
            in += strlen("%XX");
        } else {
            *out = *in++;
        }
    }
    *out = '\0';
    return url;
}
