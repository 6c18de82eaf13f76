#include "runtime/hotspot/java_names.h"

#include <string.h>

#include "base/buffer.h"

static void add_dotted(struct buffer *out, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        buffer_add_byte(out, text[i] == '/' ? '.' : text[i]);
}

static const char *take_text(struct buffer *text, struct arena *arena)
{
    const char *copy = text->size ? arena_copy(arena, text->bytes, text->size) : NULL;
    text->size = 0;
    return copy;
}

struct source_function java_name_method(const struct java_method *method, struct arena *arena)
{
    CLEANUP(buffer_free) struct buffer text = {0};
    struct source_function function = {.line = method->first_line, .flags = FUNCTION_MANAGED};
    const char *slash = strrchr(method->class_name, '/');
    size_t package_length = slash ? slash - method->class_name : 0;

    add_dotted(&text, method->class_name, strlen(method->class_name));
    buffer_add_format(&text, ".%s", method->name);
    function.name = take_text(&text, arena);
    function.signature = arena_copy_text(arena, method->descriptor);
    add_dotted(&text, method->class_name, package_length);
    function.module = take_text(&text, arena);
    if (*method->source_file)
        buffer_add_format(&text, "%.*s%s", (int)(package_length + (slash != NULL)),
                          method->class_name, method->source_file);
    function.file = take_text(&text, arena);
    return function;
}
