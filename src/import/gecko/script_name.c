#include "import/gecko/script_name.h"

#include <ctype.h>
#include <string.h>

#include "base/file_url.h"

#define MOST_DIGITS 9

/* Takes `mark` and a number off the end of the first `*length` bytes. */
static bool take_number(const char *text, size_t *length, char mark, uint32_t *number)
{
    size_t start = *length;
    while (start && isdigit((unsigned char)text[start - 1]))
        start--;
    if (!start || start == *length || *length - start > MOST_DIGITS || text[start - 1] != mark)
        return false;
    *number = strtoul(text + start, NULL, 10);
    *length = start - 1;
    return true;
}

static bool take_source(const char *text, size_t *length)
{
    uint32_t source;
    size_t rest = *length - 1;
    if (!*length || text[rest] != ']' || !take_number(text, &rest, '[', &source))
        return false;
    *length = rest;
    return true;
}

static bool take_position(const char *text, size_t *length, struct import_function *function)
{
    uint32_t last;
    if (!take_number(text, length, ':', &last))
        return false;
    if (take_number(text, length, ':', &function->line))
        function->column = last;
    else
        function->line = last;
    return true;
}

/* A name may hold " (" too, but an address has its spaces escaped. */
static char *find_opening(char *text, size_t length)
{
    while (length--) {
        if (text[length] == ' ' && text[length + 1] == '(')
            return text + length;
    }
    return NULL;
}

bool gecko_script_name_read(char *text, bool is_certain, struct import_function *function)
{
    *function = (struct import_function){.flags = FUNCTION_MANAGED};
    size_t length = strlen(text);
    bool has_source = take_source(text, &length);
    char *opening = length && text[length - 1] == ')' ? find_opening(text, length) : NULL;
    length -= opening != NULL;
    bool has_position = take_position(text, &length, function);
    if (!has_position && !has_source && !is_certain)
        return false;
    text[length] = '\0';
    function->file = file_url_to_path(opening ? opening + strlen(" (") : text);
    if (opening && opening > text) {
        *opening = '\0';
        function->name = text;
    } else {
        function->name = has_position ? "(anonymous)" : "(top level)";
        function->flags |= FUNCTION_GENERATED;
    }
    return true;
}
