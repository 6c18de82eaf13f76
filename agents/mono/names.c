#include "names.h"

#include <errno.h>
#include <mono/metadata/class.h>
#include <mono/metadata/debug-helpers.h>
#include <mono/metadata/tokentype.h>
#include <stdio.h>
#include <stdlib.h>

#define WRAPPER_MARK "(wrapper "
#define DYNAMIC_MARK "(wrapper dynamic-method) "
#define MARK_SIZE 64

/* Cuts off what does not fit. */
static void append(char text[AGENT_NAME_SIZE], const char *more)
{
    size_t length = strlen(text);
    snprintf(text + length, AGENT_NAME_SIZE - length, "%s", more ? more : "");
}

const char *class_describe(MonoClass *type, char name[AGENT_NAME_SIZE])
{
    char *text = mono_type_get_name(mono_class_get_type(type));
    *name = '\0';
    append(name, text);
    mono_free(text);
    return name;
}

/* "(wrapper KIND) ", or "". Only its full name tells that a method is a wrapper. */
static void read_mark(MonoMethod *method, char mark[MARK_SIZE])
{
    char *full = mono_method_full_name(method, false);
    bool is_marked = full && strncmp(full, WRAPPER_MARK, strlen(WRAPPER_MARK)) == 0;
    *mark = '\0';
    if (is_marked)
        snprintf(mark, MARK_SIZE, "%.*s) ", (int)strcspn(full, ")"), full);
    mono_free(full);
}

/* All instances of a generic method are one function: List<T>.Add. */
static MonoMethod *definition_of(MonoMethod *method)
{
    MonoImage *image = mono_class_get_image(mono_method_get_class(method));
    uint32_t token = mono_method_get_token(method);
    bool is_declared =
        mono_metadata_token_code(token) == MONO_TOKEN_METHOD_DEF && !mono_image_is_dynamic(image);
    MonoMethod *definition = is_declared ? mono_get_method(image, token, NULL) : NULL;
    return definition ? definition : method;
}

static void describe_signature(MonoMethod *method, char text[AGENT_NAME_SIZE])
{
    MonoMethodSignature *signature = mono_method_signature(method);
    char *parameters = signature ? mono_signature_get_desc(signature, false) : NULL;
    size_t length = 0;
    text[length++] = '(';
    for (const char *at = parameters; at && *at && length + sizeof ", )" < AGENT_NAME_SIZE; at++) {
        text[length++] = *at;
        if (*at == ',' && at[1] != ' ' && at[1] != ',' && at[1] != ']')
            text[length++] = ' ';
    }
    memcpy(text + length, ")", sizeof ")");
    mono_free(parameters);
}

/* The compiler's own names start with '<', which no C# name can. */
static bool is_generated(const char *name)
{
    return *name == '<' || strstr(name, ".<");
}

struct source_points method_describe_with_points(MonoMethod *method,
                                                 struct method_description *description)
{
    int saved_errno = errno;
    char mark[MARK_SIZE];
    read_mark(method, mark);
    bool is_dynamic = strcmp(mark, DYNAMIC_MARK) == 0;
    description->is_wrapper = *mark && !is_dynamic;
    if (!*mark)
        method = definition_of(method);
    MonoClass *type = mono_method_get_class(method);

    *description->name = *description->file = '\0';
    if (!is_dynamic) {
        char owner[AGENT_NAME_SIZE];
        append(description->name, mark);
        append(description->name, class_describe(type, owner));
        append(description->name, ".");
    }
    append(description->name, mono_method_get_name(method));
    describe_signature(method, description->signature);
    struct source_points points = {0};
    if (!*mark)
        points = source_points_read(method, description->file);

    description->function = (struct sender_function){
        .name = description->name,
        .signature = description->signature,
        .module = is_dynamic ? "dynamic methods" : mono_image_get_name(mono_class_get_image(type)),
        .file = *description->file ? description->file : NULL,
        .line = source_points_line(&points, 0),
        .flags = (description->is_wrapper ? 0 : CHANNEL_FUNCTION_MANAGED) |
                 (is_generated(description->name) ? CHANNEL_FUNCTION_GENERATED : 0),
    };
    errno = saved_errno;
    return points;
}

void method_describe(MonoMethod *method, struct method_description *description)
{
    free(method_describe_with_points(method, description).items);
}

uint32_t method_line_at(MonoMethod *method, uint32_t il_offset)
{
    int saved_errno = errno;
    struct source_points points = source_points_read(method, NULL);
    uint32_t line = source_points_line(&points, il_offset);
    free(points.items);
    errno = saved_errno;
    return line;
}
