#include <mono/metadata/class.h>
#include <mono/metadata/loader.h>
#include <stdio.h>

#include "agent.h"

const char *class_describe(MonoClass *type, char name[AGENT_NAME_SIZE])
{
    char *text = mono_type_get_name(mono_class_get_type(type));
    snprintf(name, AGENT_NAME_SIZE, "%s", text ? text : "");
    mono_free(text);
    return name;
}

void method_describe(MonoMethod *method, struct method_description *description)
{
    char owner[AGENT_NAME_SIZE];
    MonoClass *type = mono_method_get_class(method);
    snprintf(description->name, AGENT_NAME_SIZE, "%.700s.%.300s", class_describe(type, owner),
             mono_method_get_name(method));
    description->is_wrapper = false;
    description->function = (struct sender_function){
        .name = description->name,
        .module = mono_image_get_name(mono_class_get_image(type)),
    };
}

uint32_t method_line_at(MonoMethod *method, uint32_t il_offset)
{
    (void)method;
    (void)il_offset;
    return 0;
}
