#include "runtime/jsc/label.h"

#include <string.h>

#include "base/text.h"
#include "runtime/jsc/source_hash.h"

struct maker {
    const char *name;
    const char *module;
    enum tier tier;
};

static const struct maker makers[] = {
    {"Baseline", "javascript", TIER_BASELINE},
    {"DFG", "javascript", TIER_OPTIMISED},
    {"FTL", "javascript", TIER_OPTIMISED},
    {"WasmBBQ", "wasm", TIER_BASELINE},
    {"WasmOMG", "wasm", TIER_OPTIMISED},
    {"YarrJIT", "regexp", TIER_JIT},
    {JSC_INTERPRETER, "javascript", TIER_INTERPRETER},
};

/* The dump takes a name's UTF-8 for Latin-1, and encodes it again. */
static const char *mend_encoding(struct code *code, const char *name)
{
    char *mended = arena_copy_text(&code->arena, name);
    char *out = mended;
    uint32_t character;
    for (const char *in = name; *in; *out++ = (char)character) {
        size_t length = text_decode_utf8(in, &character);
        if (!length || character > UINT8_MAX)
            return name;
        in += length;
    }
    *out = '\0';
    size_t length = 1;
    for (const char *in = mended; *in && length; in += length)
        length = text_decode_utf8(in, &character);
    return length ? mended : name;
}

/* "NAME#HASH". The hash is of the source text, and is all that tells namesakes apart. */
static void name_function(struct code *code, const struct maker *maker, const char *name)
{
    if (maker->tier == TIER_BASELINE || maker->tier == TIER_OPTIMISED)
        name = mend_encoding(code, name);
    const char *hash = strrchr(name, '#');
    code->function =
        (struct source_function){.name = name, .module = maker->module, .flags = FUNCTION_MANAGED};
    if (hash && strlen(hash + 1) == JSC_HASH_LENGTH && maker->tier != TIER_JIT) {
        code->function.signature = hash;
        code->function.name = arena_copy(&code->arena, name, hash - name);
        if (hash == name) {
            code->function.name = JSC_ANONYMOUS;
            code->function.flags |= FUNCTION_GENERATED;
        }
    }
    code->compiler = maker->name;
    code->tier = maker->tier;
}

static enum jsc_kind kind_of_stub(const char *label)
{
    static const char *const pieces[] = {
        "DFGOSRExit",
        "FTLOSRExit",
        "ExtraCTIThunk: op_ret_handler",
        "ExtraCTIThunk: handleException",
        NULL,
    };
    if (text_ends_with(label, ": arityFixup"))
        return JSC_ARITY_FIXUP;
    if (strstr(label, "_return_location") || strstr(label, "_from_inlined_call_trampoline"))
        return JSC_RETURN_POINT;
    return text_starts_with_any(label, pieces) ? JSC_PIECE : JSC_STUB;
}

/* "JSC-MAKER: NAME" */
bool jsc_read_label(struct code *code)
{
    const char *label = text_after(code->label, "JSC-");
    const char *colon = label ? strstr(label, ": ") : NULL;
    if (!colon)
        return false;
    const char *maker = arena_copy(&code->arena, label, colon - label);
    const char *name = colon + strlen(": ");
    for (size_t i = 0; i < COUNT_OF(makers); i++) {
        if (strcmp(maker, makers[i].name) == 0 && *name) {
            name_function(code, &makers[i], name);
            code->kind = JSC_FUNCTION;
            return true;
        }
    }
    code->function = (struct source_function){
        .name = strcmp(name, "unspecified") == 0 ? maker : label, .module = "jsc"};
    code->kind = kind_of_stub(label);
    code->tier = TIER_RUNTIME;
    code->flags &= ~CODE_COUNTED;
    return true;
}

enum jsc_kind jsc_kind_of(const struct code *code)
{
    return code && text_starts_with(code->label, "JSC-") ? (enum jsc_kind)code->kind : JSC_FOREIGN;
}
