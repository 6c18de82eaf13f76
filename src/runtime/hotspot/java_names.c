#include "runtime/hotspot/java_names.h"

#include <string.h>

#include "base/text.h"
#include "runtime/hotspot/java_text.h"

#define DIGITS "0123456789"
#define LEAST_ADDRESS_DIGITS 8

/* Classes that the JDK numbers as it makes them. */
static const char *const numbered_classes[] = {
    "$$Lambda$",
    "/$Proxy",
    "/reflect/GeneratedMethodAccessor",
    "/reflect/GeneratedConstructorAccessor",
    "/reflect/GeneratedSerializationConstructorAccessor",
};

/* The same for the packages of proxies. */
static const char *const numbered_packages[] = {"jdk/proxy", "com/sun/proxy/jdk/proxy",
                                                "jdk/MHProxy"};

static void cut_at(struct buffer *name, const char *end)
{
    name->size = end - (const char *)name->bytes;
}

static char *trailing_digits(struct buffer *name)
{
    char *text = buffer_text(name);
    char *digits = text + name->size;
    while (digits > text && digits[-1] >= '0' && digits[-1] <= '9')
        digits--;
    return digits;
}

/* A hidden class ends in `+0x` or `/0x` and its address; in JDK 8, in `/` and its hash. */
static bool drop_address(struct buffer *name)
{
    const char *text = buffer_text(name);
    const char *x = strrchr(text, 'x');
    size_t count = x ? strspn(x + 1, DIGITS "abcdef") : 0;
    if (count >= LEAST_ADDRESS_DIGITS && !x[1 + count] && x - text > 2 && x[-1] == '0' &&
        (x[-2] == '+' || x[-2] == '/')) {
        cut_at(name, x - 2);
        return true;
    }
    const char *hash = trailing_digits(name);
    if (!*hash || hash == text || hash[-1] != '/' || !strstr(text, "Lambda"))
        return false;
    cut_at(name, hash - 1);
    return true;
}

static bool drop_class_number(struct buffer *name)
{
    const char *number = trailing_digits(name);
    size_t stem = number - (const char *)name->bytes;
    for (size_t i = 0; *number && i < COUNT_OF(numbered_classes); i++) {
        const char *ending = numbered_classes[i];
        /* The unnamed package has no slash. */
        ending += *ending == '/' && strlen(ending) == stem + 1;
        size_t length = strlen(ending);
        if (length <= stem && memcmp(number - length, ending, length) == 0) {
            cut_at(name, number - (number[-1] == '$'));
            return true;
        }
    }
    return false;
}

static void drop_package_number(struct buffer *name)
{
    char *text = buffer_text(name);
    for (size_t i = 0; i < COUNT_OF(numbered_packages); i++) {
        if (!text_starts_with(text, numbered_packages[i]))
            continue;
        char *number = text + strlen(numbered_packages[i]);
        size_t count = strspn(number, DIGITS);
        memmove(number, number + count, strlen(number + count) + 1);
        name->size -= count;
    }
}

/* Returns whether the class was made as the program ran. */
static bool add_stable_class(struct buffer *name, const struct java_method *method)
{
    java_text_add_modified_utf8(name, method->class_name, strlen(method->class_name));
    bool is_made = drop_address(name);
    /* A class with a source is somebody's own, whatever it is called. */
    if (!*method->source_file && !method->first_line)
        is_made |= drop_class_number(name);
    if (is_made)
        drop_package_number(name);
    return is_made || text_starts_with(method->class_name, "java/lang/invoke/LambdaForm$MH") ||
           text_starts_with(method->class_name, "java/lang/invoke/LambdaForm$DMH") ||
           text_starts_with(method->class_name, "java/lang/invoke/LambdaForm$BMH");
}

/* `Foo$1`, `lambda$main$0`, `App$$anonfun$4`, `main$lambda-0` and their like. */
static bool is_compiler_made(const char *name)
{
    for (const char *sign = strchr(name, '$'); sign; sign = strchr(sign + 1, '$')) {
        if (strspn(sign + 1, DIGITS) || text_starts_with(sign, "$anonfun") ||
            text_starts_with(sign, "$$anon") || text_starts_with(sign, "$lambda-"))
            return true;
    }
    return false;
}

static void add_dotted(struct buffer *out, const char *text, size_t length)
{
    size_t start = out->size;
    java_text_add_modified_utf8(out, text, length);
    for (size_t i = start; i < out->size; i++) {
        if (out->bytes[i] == '/')
            out->bytes[i] = '.';
    }
}

static const char *primitive_name(char letter)
{
    static const char letters[] = "BCDFIJSZV";
    static const char *const names[] = {"byte", "char",  "double",  "float", "int",
                                        "long", "short", "boolean", "void"};
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? names[found - letters] : NULL;
}

/* Returns what follows the type, or NULL if there is no type. */
static const char *add_type(struct buffer *out, const char *type, bool with_package)
{
    size_t dimensions = strspn(type, "[");
    type += dimensions;
    const char *last = *type == 'L' ? strchr(type, ';') : type;
    if (last && last != type) {
        const char *slash = with_package ? NULL : memrchr(type, '/', last - type);
        const char *name = (slash ? slash : type) + 1;
        add_dotted(out, name, last - name);
    } else if (primitive_name(*type)) {
        buffer_add_text(out, primitive_name(*type));
    } else {
        return NULL;
    }
    while (dimensions--)
        buffer_add_text(out, "[]");
    return last + 1;
}

static bool add_signature(struct buffer *out, const struct java_method *method)
{
    bool is_whole = !method->first_line;
    const char *next = text_after(method->descriptor, "(");
    buffer_add_byte(out, '(');
    while (next && *next != ')') {
        if (next != method->descriptor + 1)
            buffer_add_text(out, ", ");
        next = add_type(out, next, is_whole);
    }
    buffer_add_byte(out, ')');
    if (!next || (!is_whole && text_ends_with(method->source_file, ".java")))
        return next != NULL;
    buffer_add_text(out, ": ");
    return add_type(out, next + 1, is_whole) != NULL;
}

static const char *take_text(struct buffer *text, struct arena *arena)
{
    const char *copy = text->size ? arena_copy(arena, text->bytes, text->size) : NULL;
    text->size = 0;
    return copy;
}

struct source_function java_name_method(const struct java_method *method, struct arena *arena)
{
    CLEANUP(buffer_free) struct buffer stable = {0};
    CLEANUP(buffer_free) struct buffer text = {0};
    struct source_function function = {.line = method->first_line, .flags = FUNCTION_MANAGED};
    bool is_made = add_stable_class(&stable, method);
    const char *class_name = buffer_text(&stable);
    const char *simple_name = path_basename(class_name);
    size_t folder_length = simple_name - class_name;
    if (is_made || is_compiler_made(simple_name) || is_compiler_made(method->name) ||
        strcmp(method->name, "invokeSuspend") == 0)
        function.flags |= FUNCTION_GENERATED;

    add_dotted(&text, class_name, stable.size);
    buffer_add_byte(&text, '.');
    java_text_add_modified_utf8(&text, method->name, strlen(method->name));
    function.name = take_text(&text, arena);

    if (!add_signature(&text, method)) {
        text.size = 0;
        buffer_add_text(&text, method->descriptor);
    }
    function.signature = take_text(&text, arena);

    add_dotted(&text, class_name, folder_length ? folder_length - 1 : 0);
    function.module = take_text(&text, arena);

    /* Lambda forms claim a file that never was. */
    if (*method->source_file && (method->first_line || !is_made)) {
        buffer_add(&text, class_name, folder_length);
        java_text_add_modified_utf8(&text, method->source_file, strlen(method->source_file));
    }
    function.file = take_text(&text, arena);
    return function;
}

void java_name_type(const char *descriptor, struct buffer *name)
{
    size_t dimensions = strspn(descriptor, "[");
    const char *class_name = text_after(descriptor + dimensions, "L");
    if (!class_name) {
        if (!add_type(name, descriptor, true))
            buffer_add_text(name, descriptor);
        return;
    }
    CLEANUP(buffer_free) struct buffer bare = {0};
    CLEANUP(buffer_free) struct buffer stable = {0};
    buffer_add(&bare, class_name, strcspn(class_name, ";"));
    add_stable_class(&stable,
                     &(struct java_method){.class_name = buffer_text(&bare), .source_file = ""});
    const char *text = buffer_text(&stable);
    add_dotted(name, text, stable.size);
    while (dimensions--)
        buffer_add_text(name, "[]");
}
