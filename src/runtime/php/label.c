#include "runtime/php/label.h"

#include <string.h>

#include "base/text.h"

/* Their addresses mark code as ours. */
static const char tracing[] = "tracing JIT";
static const char function_by_function[] = "function JIT";
static const char stubs[] = "opcache";

static void name_stub(struct code *code, const char *name)
{
    code->kind = PHP_STUB;
    if (strcmp(name, "trace_exit") == 0)
        code->kind = PHP_EXIT_HANDLER;
    else if (text_starts_with(name, "trace_exit_"))
        code->kind = PHP_EXIT_STUBS;
    code->function = (struct source_function){
        .name = code->kind == PHP_EXIT_STUBS ? "trace_exit" : name, .module = "opcache"};
    code->compiler = stubs;
    code->tier = TIER_RUNTIME;
    code->flags &= ~CODE_COUNTED;
}

/* Code outside any function goes by its file's path. */
static void name_function(struct code *code, const char *name, const char *compiler)
{
    code->kind = PHP_COMPILED;
    code->function =
        (struct source_function){.name = name, .module = "php", .flags = FUNCTION_MANAGED};
    if (name[0] == '/' || strstr(name, "://")) {
        code->function.file = name;
        code->function.name = path_basename(name);
    }
    code->compiler = compiler;
    code->tier = TIER_OPTIMISED;
}

/* "NUMBERS$NAME$LINE". An anonymous class has a zero byte in its name, which ends the label. */
static bool read_trace(struct code *code, const char *label)
{
    const char *name = strchr(label, '$');
    const char *end = strrchr(label, '$');
    if (name && name == end && text_ends_with(name, "@anonymous")) {
        name_function(code, name + 1, tracing);
        return true;
    }
    if (!name || end - name < 2)
        return false;
    name_function(code, arena_copy(&code->arena, name + 1, end - name - 1), tracing);
    uint32_t line = (uint32_t)strtoul(end + 1, NULL, 10);
    /* All closures of a namespace have one name, so only the line keeps them apart. */
    if (text_ends_with(code->function.name, "{closure}")) {
        code->function.line = line;
        code->function.flags |= FUNCTION_GENERATED;
    }
    if (!code->lines.count)
        vector_push(&code->lines, (struct code_line){.line = line});
    return true;
}

bool php_read_label(struct code *code)
{
    const char *rest;
    if ((rest = text_after(code->label, "TRACE-")))
        return read_trace(code, rest);
    if ((rest = text_after(code->label, "JIT$$")) || (rest = text_after(code->label, "jit$$")))
        name_stub(code, rest);
    else if (text_starts_with(code->label, "ESCAPE-"))
        name_stub(code, "trace_escape"); /* a copy for one exit, which first stores its registers */
    else if ((rest = text_after(code->label, "JIT$")) && *rest)
        name_function(code, rest, function_by_function);
    else
        return false;
    return true;
}

enum php_kind php_kind_of(const struct code *code)
{
    bool is_ours = code && (code->compiler == tracing || code->compiler == function_by_function ||
                            code->compiler == stubs);
    return is_ours ? (enum php_kind)code->kind : PHP_FOREIGN;
}
