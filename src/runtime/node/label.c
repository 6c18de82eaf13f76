#include "runtime/node/label.h"

#include <string.h>

#include "base/file_url.h"
#include "base/text.h"

#define JAVASCRIPT_MODULE "JavaScript"
#define WASM_MODULE "WebAssembly"

struct compiler {
    const char *mark;
    const char *name;
    enum tier tier;
    enum node_code kind;
};

static const struct compiler javascript_compilers[] = {
    {"~", "Ignition", TIER_INTERPRETER, NODE_BYTECODE},
    {"^", "Sparkplug", TIER_BASELINE, NODE_BASELINE},
    {"+", "Maglev", TIER_OPTIMISED, NODE_COMPILED},
    {"*", "TurboFan", TIER_OPTIMISED, NODE_COMPILED},
};

static const struct compiler wasm_compilers[] = {
    {"-liftoff", "Liftoff", TIER_BASELINE, NODE_COMPILED},
    {"-turbofan", "TurboFan", TIER_OPTIMISED, NODE_COMPILED},
};

static const struct compiler regexp_compiler = {"", "Irregexp", TIER_JIT, NODE_REGEXP};

static const char *const function_tags[] = {
    "JS:", "Eval:", "Script:", "Function:", "LazyCompile:", "InterpretedFunction:"};
static const char *const stub_tags[] = {"Stub:", "Handler:"};

static const char *after_any(const char *text, const char *const *prefixes, size_t count)
{
    const char *rest = NULL;
    for (size_t index = 0; index < count && !rest; index++)
        rest = text_after(text, prefixes[index]);
    return rest;
}

static void set_compiler(struct code *code, const struct compiler *compiler, const char *module)
{
    code->compiler = compiler->name;
    code->tier = compiler->tier;
    code->kind = compiler->kind;
    code->flags = CODE_COUNTED | CODE_FRAME_POINTER;
    code->function.module = module;
}

/* Cuts a separator and a number off the end. */
static bool cut_number(char *text, char separator, uint32_t *number)
{
    char *last = strrchr(text, separator);
    if (!last || !last[1] || last[1 + strspn(last + 1, "0123456789")])
        return false;
    *number = strtoul(last + 1, NULL, 10);
    *last = '\0';
    return true;
}

static bool starts_like_a_script(const char *text)
{
    size_t scheme = strspn(text, "abcdefghijklmnopqrstuvwxyz-");
    return text[0] == '/' || text_starts_with(text, "node:") || text_starts_with(text, "data:") ||
           (scheme && text_starts_with(text + scheme, "://"));
}

/* Both a function's name and its script's may hold spaces. NULL if there is no space at all. */
static char *space_before_script(char *text)
{
    char *likely = NULL;
    for (char *space = strchr(text, ' '); space; space = strchr(space + 1, ' '))
        if (starts_like_a_script(space + 1))
            likely = space;
    return likely ? likely : strrchr(text, ' ');
}

struct source_function node_function_named(struct arena *arena, const char *name,
                                           const char *script)
{
    return (struct source_function){
        .name = *name ? arena_copy_text(arena, name) : "(anonymous)",
        .module = JAVASCRIPT_MODULE,
        .file = *script ? file_url_to_path(arena_copy_text(arena, script)) : NULL,
        .flags = FUNCTION_MANAGED | (*name ? 0 : FUNCTION_GENERATED),
    };
}

/* "NAME SCRIPT:LINE:COLUMN", of which any part may be missing. */
static void read_function(struct code *code, const char *text)
{
    AUTO_FREE char *name = text_copy(text);
    char *space = space_before_script(name);
    uint32_t line = 0;
    uint32_t column = 0;
    if (space) {
        *space = '\0';
        if (cut_number(space + 1, ':', &column) && !cut_number(space + 1, ':', &line)) {
            line = column;
            column = 0;
        }
    }
    code->function = node_function_named(&code->arena, name, space ? space + 1 : "");
    code->function.line = line;
    code->function.column = column;
}

static bool read_javascript(struct code *code, const char *text)
{
    bool from_a_loop = text[0] == 'o' && (text[1] == '+' || text[1] == '*');
    for (size_t index = 0; index < COUNT_OF(javascript_compilers); index++) {
        const struct compiler *compiler = &javascript_compilers[index];
        const char *rest = text_after(text + from_a_loop, compiler->mark);
        /* V8 leaves the mark off the bytecode of a function that it will never optimise. */
        if (!rest && compiler->kind == NODE_BYTECODE && code->flags & CODE_BYTECODE) {
            rest = text;
            from_a_loop = false;
        }
        if (!rest)
            continue;
        set_compiler(code, compiler, JAVASCRIPT_MODULE);
        if (from_a_loop)
            code->flags |= CODE_OSR;
        if (code->kind == NODE_BYTECODE)
            code->flags = CODE_BYTECODE;
        bool specialised = compiler->tier == TIER_OPTIMISED && *rest == '\'';
        read_function(code, rest + specialised);
        return true;
    }
    return false;
}

/* "NAME-INDEX-COMPILER". */
static bool read_wasm(struct code *code, const char *text)
{
    for (size_t index = 0; index < COUNT_OF(wasm_compilers); index++) {
        const struct compiler *compiler = &wasm_compilers[index];
        if (!text_ends_with(text, compiler->mark))
            continue;
        char *name = arena_copy(&code->arena, text, strlen(text) - strlen(compiler->mark));
        uint32_t function_index = 0;
        if (!cut_number(name, '-', &function_index) || !*name)
            return false;
        set_compiler(code, compiler, WASM_MODULE);
        code->function.name = name;
        return true;
    }
    return false;
}

/* "RegExp:SOURCE", or since V8 13 "RegExp.< src: 'SOURCE' flags: 'FLAGS'". */
static bool read_regexp(struct code *code)
{
    static const char *const tags[] = {"RegExp:", "RegExp.< src: '", "RegExp.> src: '"};
    static const char before_flags[] = "' flags: '";
    const char *source = after_any(code->label, tags, COUNT_OF(tags));
    if (!source)
        return false;
    const char *end = source + strlen(source);
    const char *flags = "";
    if (!text_starts_with(code->label, tags[0])) {
        for (const char *at = strstr(source, before_flags); at; at = strstr(at + 1, before_flags)) {
            end = at;
            flags = at + strlen(before_flags);
        }
    }
    AUTO_FREE char *name =
        text_format("/%.*s/%.*s", (int)(end - source), source, (int)strcspn(flags, "'"), flags);
    bool source_is_lost = strcmp(source, "Regular expression code") == 0;
    set_compiler(code, &regexp_compiler, JAVASCRIPT_MODULE);
    code->function.name =
        source_is_lost ? "(regular expression)" : arena_copy_text(&code->arena, name);
    return true;
}

static void set_runtime(struct code *code, enum node_code kind, const char *name,
                        const char *binary_path)
{
    code->kind = kind;
    code->tier = TIER_RUNTIME;
    code->flags = CODE_FRAME_POINTER;
    code->function = (struct source_function){.name = arena_copy_text(&code->arena, name),
                                              .module = arena_copy_text(&code->arena, binary_path)};
}

enum node_code node_builtin_kind(const char *name)
{
    if (strcmp(name, "InterpreterEntryTrampoline") == 0)
        return NODE_TRAMPOLINE;
    if (text_starts_with(name, "InterpreterEnterAt") ||
        text_starts_with(name, "BaselineOrInterpreterEnterAt"))
        return NODE_RESUMER;
    if (strcmp(name, "BaselineOutOfLinePrologue") == 0)
        return NODE_BASELINE_PROLOGUE;
    return text_starts_with(name, "DeoptimizationEntry_") ? NODE_DEOPTIMISER : NODE_BUILTIN;
}

static bool read_builtin(struct code *code, const char *binary_path)
{
    const char *builtin = text_after(code->label, "Builtin:");
    const char *handler = text_after(code->label, "BytecodeHandler:");
    if (!builtin && !handler)
        return false;
    AUTO_FREE char *symbol = text_format("Builtins_%s", builtin ? builtin : handler);
    set_runtime(code, builtin ? node_builtin_kind(builtin) : NODE_HANDLER, symbol, binary_path);
    return true;
}

bool node_label_read(struct code *code, const char *binary_path)
{
    const char *function = after_any(code->label, function_tags, COUNT_OF(function_tags));
    const char *stub = after_any(code->label, stub_tags, COUNT_OF(stub_tags));
    if (function && (read_wasm(code, function) || read_javascript(code, function)))
        return true;
    if (!function && !stub)
        return read_builtin(code, binary_path) || read_regexp(code);
    const char *name = function ? function : stub;
    set_runtime(code, NODE_COMPILED, *name ? name : code->label, binary_path);
    return true;
}
