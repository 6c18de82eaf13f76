#include "import/mlpd/spelling.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define WRAPPER_MARK "(wrapper "
#define DYNAMIC_MARK "(wrapper dynamic-method) "

static const struct {
    const char *keyword;
    const char *name;
} primitives[] = {
    {"object", "System.Object"},   {"string", "System.String"}, {"char", "System.Char"},
    {"bool", "System.Boolean"},    {"byte", "System.Byte"},     {"sbyte", "System.SByte"},
    {"int16", "System.Int16"},     {"uint16", "System.UInt16"}, {"int", "System.Int32"},
    {"uint", "System.UInt32"},     {"long", "System.Int64"},    {"ulong", "System.UInt64"},
    {"single", "System.Single"},   {"double", "System.Double"}, {"intptr", "System.IntPtr"},
    {"uintptr", "System.UIntPtr"},
};

/* The length without generic arguments at the end. A compiler's own names start with '<' too. */
static size_t length_before_arguments(const char *name, size_t length, size_t *count)
{
    size_t depth = 0;
    size_t commas = 0;
    *count = 0;
    for (size_t at = length; at > 1 && name[length - 1] == '>'; at--) {
        char c = name[at - 1];
        depth += c == '>' || c == ']';
        commas += c == ',' && depth == 1;
        if ((c != '<' && c != '[') || --depth)
            continue;
        if (name[at - 2] == '.' || name[at - 2] == '/')
            break;
        *count = commas + 1;
        return at - 1;
    }
    return length;
}

static char *spell_signature(const char *text)
{
    struct buffer signature = {0};
    size_t word = 0;
    for (; *text; text++) {
        if (*text == '.') {
            signature.size = word;
            continue;
        }
        buffer_add_byte(&signature, *text);
        if (*text == ',' && text[1] != ' ' && text[1] != ',' && text[1] != ']')
            buffer_add_byte(&signature, ' ');
        if (strchr("(,< ", *text))
            word = signature.size;
    }
    return buffer_text(&signature);
}

static char *spell_owner(const char *text, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(primitives); i++) {
        if (strlen(primitives[i].keyword) == length &&
            text_starts_with(text, primitives[i].keyword))
            return text_copy(primitives[i].name);
    }
    return text_copy_n(text, length);
}

struct method_spelling method_spelling_read(const char *full_name)
{
    const char *mark_end =
        text_starts_with(full_name, WRAPPER_MARK) ? strstr(full_name, ") ") : NULL;
    const char *owner = mark_end ? mark_end + strlen(") ") : full_name;
    const char *colon = strchr(owner, ':');
    const char *name = colon ? colon + 1 : owner;
    const char *parameters = strrchr(name, '(');
    size_t length =
        parameters && parameters > name ? (size_t)(parameters - 1 - name) : strlen(name);
    size_t of_method;
    struct method_spelling spelling = {
        .mark = text_copy_n(full_name, owner - full_name),
        .owner = spell_owner(owner, colon ? colon - owner : 0),
        .name = text_copy_n(name, length_before_arguments(name, length, &of_method)),
        .is_dynamic = text_starts_with(full_name, DYNAMIC_MARK),
    };
    bool is_generic = of_method || strchr(spelling.owner, '`');
    spelling.signature = spell_signature(parameters && !is_generic ? parameters : "");
    return spelling;
}

void method_spelling_free(struct method_spelling *spelling)
{
    free(spelling->mark);
    free(spelling->owner);
    free(spelling->name);
    free(spelling->signature);
}

char *class_spelling_key(const char *name)
{
    size_t given;
    size_t length = length_before_arguments(name, strlen(name), &given);
    size_t declared = 0;
    struct buffer key = {0};
    for (size_t at = 0; at < length; at++) {
        if (name[at] != '`') {
            buffer_add_byte(&key, name[at] == '/' ? '.' : name[at]);
            continue;
        }
        declared += strtoul(name + at + 1, NULL, 10);
        while (isdigit((unsigned char)name[at + 1]))
            at++;
    }
    if (given || declared)
        buffer_add_format(&key, "`%zu", given ? given : declared);
    return buffer_text(&key);
}

char *class_spelling_dotted(const char *name)
{
    char *dotted = text_copy(name);
    for (char *at = dotted; (at = strchr(at, '/'));)
        *at = '.';
    return dotted;
}
