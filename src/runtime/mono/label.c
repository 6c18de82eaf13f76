#include "runtime/mono/label.h"

#include <string.h>

#include "activity_format.h"
#include "base/text.h"
#include "runtime/mono/label_format.h"

#define WRAPPER_MARK "(wrapper "
#define DYNAMIC_MARK "(wrapper dynamic-method) "

/* Their addresses mark code as ours. */
static const char compilers[][sizeof "Mono stub"] = {
    [MONO_CODE_COMPILED] = "Mono JIT",
    [MONO_CODE_PRECOMPILED] = "Mono AOT",
    [MONO_CODE_STUB] = "Mono stub",
};

uint32_t mono_kind_of(const struct code *code)
{
    return code->kind < COUNT_OF(compilers) && code->compiler == compilers[code->kind] ? code->kind
                                                                                       : 0;
}

static void set_kind(struct code *code, enum mono_code_kind kind)
{
    code->kind = kind;
    code->compiler = compilers[kind];
    code->tier = kind == MONO_CODE_PRECOMPILED ? TIER_PRECOMPILED : TIER_JIT;
    if (!(code->function.flags & FUNCTION_MANAGED))
        code->tier = TIER_RUNTIME;
    if (kind != MONO_CODE_COMPILED)
        code->flags &= ~CODE_COUNTED;
}

/* NULL for one that is empty or missing. */
static const char *next_field(char **rest)
{
    const char *field = strsep(rest, MONO_LABEL_SEPARATOR);
    return field && *field ? field : NULL;
}

bool mono_read_module_label(struct code *code)
{
    const char *fields = text_after(code->label, MONO_LABEL_START);
    if (!fields)
        return false;
    char *rest = arena_copy_text(&code->arena, fields);
    unsigned long kind = strtoul(rest, &rest, 10);
    unsigned long flags = strtoul(rest, &rest, 10);
    struct source_function function = {
        .line = strtoul(rest, &rest, 10),
        .flags = (flags & CHANNEL_FUNCTION_MANAGED ? FUNCTION_MANAGED : 0) |
                 (flags & CHANNEL_FUNCTION_GENERATED ? FUNCTION_GENERATED : 0),
    };
    next_field(&rest);
    function.name = next_field(&rest);
    function.signature = next_field(&rest);
    function.module = next_field(&rest);
    function.file = next_field(&rest);
    if (!function.name || !kind || kind >= COUNT_OF(compilers))
        return false;
    code->function = function;
    code->label = function.name;
    set_kind(code, kind);
    return true;
}

static bool read_map_stub(struct code *code)
{
    if (code->label[strspn(code->label, "abcdefghijklmnopqrstuvwxyz0123456789_")])
        return false;
    AUTO_FREE char *name = text_format("[stub] %s", code->label);
    code->function =
        (struct source_function){.name = arena_copy_text(&code->arena, name), .module = "mono"};
    set_kind(code, MONO_CODE_STUB);
    return true;
}

/* "Namespace.Outer/Inner:Method (int,string)", perhaps after "(wrapper KIND) " */
bool mono_read_map_label(struct code *code)
{
    const char *colon = strchr(code->label, ':');
    const char *parameters = colon ? strstr(colon, " (") : NULL;
    if (!parameters || !text_ends_with(parameters, ")"))
        return read_map_stub(code);
    bool is_dynamic = text_starts_with(code->label, DYNAMIC_MARK);
    const char *start = is_dynamic ? colon + 1 : code->label;
    char *name = arena_copy(&code->arena, start, parameters - start);
    for (char *at = name; at < name + (colon + 1 - start); at++)
        if (*at == ':' || *at == '/')
            *at = '.';
    code->function = (struct source_function){
        .name = name,
        .signature = parameters + 1,
        .module = "mono",
        .flags = text_starts_with(name, WRAPPER_MARK) ? 0 : FUNCTION_MANAGED,
    };
    set_kind(code, MONO_CODE_COMPILED);
    return true;
}
