#include "runtime/dotnet/csharp.h"

#include <ctype.h>
#include <string.h>

#define NESTING_LIMIT 32
#define ARITY_LIMIT 1000

static const struct {
    const char *reflection;
    const char *il;
    const char *csharp;
} keywords[] = {
    {"System.Boolean", "bool", "bool"},
    {"System.Char", "char", "char"},
    {"System.SByte", "int8", "sbyte"},
    {"System.Byte", "uint8", "byte"},
    {"System.Int16", "int16", "short"},
    {"System.UInt16", "uint16", "ushort"},
    {"System.Int32", "int32", "int"},
    {"System.UInt32", "uint32", "uint"},
    {"System.Int64", "int64", "long"},
    {"System.UInt64", "uint64", "ulong"},
    {"System.Single", "float32", "float"},
    {"System.Double", "float64", "double"},
    {"System.String", "string", "string"},
    {"System.Object", "object", "object"},
    {"System.IntPtr", "native int", "nint"},
    {"System.UIntPtr", "native uint", "nuint"},
    {"System.__Canon", "System.__Canon", "__Canon"},
};

static size_t length_of(struct label_part part)
{
    return part.end - part.start;
}

struct label_part label_part_of(const char *text)
{
    return (struct label_part){text, text + strlen(text)};
}

bool label_part_equals(struct label_part part, const char *text)
{
    return strlen(text) == length_of(part) && memcmp(part.start, text, length_of(part)) == 0;
}

static bool take_prefix(struct label_part *part, const char *prefix)
{
    size_t length = strlen(prefix);
    if (length > length_of(*part) || memcmp(part->start, prefix, length) != 0)
        return false;
    part->start += length;
    return true;
}

/* All that comes before the first of `stops`. */
static struct label_part take_until(struct label_part *part, const char *stops)
{
    const char *start = part->start;
    while (part->start < part->end && !strchr(stops, *part->start))
        part->start++;
    return (struct label_part){start, part->start};
}

static unsigned take_arity(struct label_part *part)
{
    unsigned arity = 0;
    if (take_prefix(part, "`"))
        for (; part->start < part->end && isdigit((uint8_t)*part->start); part->start++)
            arity = MIN(arity * 10 + (*part->start - '0'), ARITY_LIMIT);
    return arity;
}

/* Up to a comma or a closing bracket that is not within brackets of its own. */
static struct label_part take_argument(struct label_part *list)
{
    const char *start = list->start;
    for (int depth = 0; list->start < list->end; list->start++) {
        if (!depth && (*list->start == ',' || *list->start == ']'))
            break;
        depth += (*list->start == '[') - (*list->start == ']');
    }
    return (struct label_part){start, list->start};
}

static void add_word(struct buffer *out, struct label_part word)
{
    for (size_t i = 0; i < COUNT_OF(keywords); i++) {
        if (label_part_equals(word, keywords[i].reflection) ||
            label_part_equals(word, keywords[i].il)) {
            buffer_add_text(out, keywords[i].csharp);
            return;
        }
    }
    buffer_add(out, word.start, length_of(word));
}

/* NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it */
static void add_type(struct buffer *out, struct label_part type, unsigned depth)
{
    struct label_part name = take_until(&type, "[");
    bool has_arity = memchr(name.start, '`', length_of(name));
    /* F#'s closures have arguments and no arity. An array's brackets hold no name. */
    bool has_arguments = has_arity || (length_of(type) > 1 && !strchr("],*", type.start[1]));
    bool is_generic = has_arguments && depth < NESTING_LIMIT && take_prefix(&type, "[");
    /* Each of the nested types takes as many of the arguments as its own name says. */
    while (name.start < name.end) {
        struct label_part word = take_until(&name, "+`");
        if (depth)
            add_word(out, word);
        else
            buffer_add(out, word.start, length_of(word));
        unsigned arity = has_arity || length_of(name) ? take_arity(&name) : ARITY_LIMIT;
        for (unsigned i = 0; is_generic && i < arity; i++) {
            buffer_add_text(out, i ? ", " : "<");
            add_type(out, take_argument(&type), depth + 1);
            if (!take_prefix(&type, ",") || i + 1 == arity) {
                buffer_add_byte(out, '>');
                break;
            }
        }
        if (take_prefix(&name, "+"))
            buffer_add_byte(out, '.');
    }
    if (is_generic)
        take_prefix(&type, "]");
    buffer_add(out, type.start, length_of(type));
}

void csharp_add_type(struct buffer *out, struct label_part type)
{
    add_type(out, type, 0);
}

/* Takes what C# does not write, or what would differ from one run to the next. */
static bool take_noise(struct label_part *in)
{
    if (take_prefix(in, " /* ")) {
        take_until(in, "/");
        take_prefix(in, "/");
        return true;
    }
    if (take_prefix(in, "class ") || take_prefix(in, "valuetype ")) {
        if (take_prefix(in, "[")) {
            take_until(in, "]");
            take_prefix(in, "]");
        }
        return true;
    }
    const char *before = in->start;
    take_arity(in);
    return in->start != before;
}

void csharp_add_signature(struct buffer *out, struct label_part signature)
{
    static const char *const stops = " ,()<>[]&*`/";
    while (signature.start < signature.end) {
        if (take_noise(&signature))
            continue;
        /* In events, a dynamic method has only the addresses of its parameters' classes. */
        if (take_prefix(&signature, "pMT: ")) {
            take_until(&signature, stops);
            buffer_add_byte(out, '?');
            continue;
        }
        struct label_part word = take_until(&signature, stops);
        if (label_part_equals(word, "native") && take_prefix(&signature, " "))
            word.end = take_until(&signature, stops).end;
        if (length_of(word))
            add_word(out, word);
        else if (take_prefix(&signature, ","))
            buffer_add_text(out, ", ");
        else if (take_prefix(&signature, "/"))
            buffer_add_byte(out, '.');
        else
            buffer_add_byte(out, *signature.start++);
    }
}
