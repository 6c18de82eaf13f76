#include "runtime/dotnet/label.h"

#include <string.h>

#include "base/text.h"

static const struct dotnet_tier {
    const char *suffix;
    const char *compiler;
    enum tier tier;
    uint32_t flags;
    enum dotnet_kind kind;
    unsigned number; /* in events; 0 for none */
} tiers[] = {
    {PRECOMPILED_SUFFIX, "ReadyToRun", TIER_PRECOMPILED, 0, DOTNET_METHOD, 0},
    {COLD_PART_SUFFIX, "ReadyToRun", TIER_PRECOMPILED, 0, DOTNET_COLD_PART, 0},
    {"[QuickJitted]", "Tier0", TIER_BASELINE, 0, DOTNET_METHOD, 3},
    {"[MinOptJitted]", "MinOpts", TIER_BASELINE, 0, DOTNET_METHOD, 1},
    {"[InstrumentedTier]", "Tier0 instrumented", TIER_BASELINE, 0, DOTNET_METHOD, 6},
    {"[InstrumentedTierOptimized]", "Tier1 instrumented", TIER_OPTIMISED, 0, DOTNET_METHOD, 7},
    {"[OptimizedTier1]", "Tier1", TIER_OPTIMISED, 0, DOTNET_METHOD, 4},
    {"[OptimizedTier1OSR]", "Tier1 OSR", TIER_OPTIMISED, CODE_OSR, DOTNET_METHOD, 5},
    {"[Optimized]", "FullOpts", TIER_OPTIMISED, 0, DOTNET_METHOD, 2},
};

static void read_tier(struct code *code, const char *suffix)
{
    code->kind = DOTNET_METHOD;
    for (const struct dotnet_tier *known = tiers; known < tiers + COUNT_OF(tiers); known++) {
        if (strcmp(suffix, known->suffix) != 0)
            continue;
        code->compiler = known->compiler;
        code->tier = known->tier;
        code->flags |= known->flags;
        code->kind = known->kind;
    }
    if (code->tier == TIER_PRECOMPILED)
        code->flags &= ~CODE_COUNTED;
}

static const struct dotnet_tier *find_tier(unsigned number)
{
    static const struct dotnet_tier unknown = {.suffix = "", .compiler = ""};
    for (size_t i = 0; number && i < COUNT_OF(tiers); i++) {
        if (tiers[i].number == number)
            return &tiers[i];
    }
    return &unknown;
}

const char *dotnet_compiler_name(unsigned tier_number)
{
    return find_tier(tier_number)->compiler;
}

const char *dotnet_tier_suffix(unsigned tier_number)
{
    return find_tier(tier_number)->suffix;
}

/* "stub MAKER<KIND>", or "stub<SERIAL> MAKER<KIND>" */
static bool read_stub(struct code *code)
{
    const char *rest = text_after(code->label, "stub");
    if (!rest || (*rest != ' ' && *rest != '<') || !text_ends_with(rest, ">"))
        return false;
    const char *maker = strchr(rest, ' ');
    const char *kind = maker ? strchr(maker, '<') : NULL;
    if (!kind)
        return false;
    kind++;
    if (text_starts_with(kind, "Generate"))
        kind += strlen("Generate");
    AUTO_FREE char *name = text_format("[stub] %.*s", (int)strlen(kind) - 1, kind);
    code->function = (struct source_function){
        .name = arena_copy_text(&code->arena, name),
        .module = "coreclr",
    };
    code->kind = DOTNET_STUB;
    code->tier = TIER_RUNTIME;
    code->flags &= ~CODE_COUNTED;
    return true;
}

/* The return type may name an assembly too, but no space follows that one. */
static struct label_part find_assembly(const char *label, const char *limit)
{
    for (const char *open = strstr(label, " ["); open && open < limit;) {
        const char *close = strchr(open, ']');
        if (!close || close >= limit)
            break;
        if (close[1] == ' ')
            return (struct label_part){open + 2, close};
        open = strstr(close, " [");
    }
    return (struct label_part){0};
}

/* The last pair of brackets, with any that are inside it. */
static struct label_part find_parameters(const char *method)
{
    const char *close = strrchr(method, ')');
    int depth = 0;
    for (const char *at = close; at && at > method; at--) {
        depth += (*at == ')') - (*at == '(');
        if (!depth)
            return (struct label_part){at, close + 1};
    }
    return (struct label_part){0};
}

/* The compiler's own names start with '<', which no C# name can. */
static bool is_generated(struct label_part type, struct label_part method)
{
    return *method.start == '<' || memchr(type.start, '<', type.end - type.start);
}

void dotnet_add_method_name(struct buffer *out, struct label_part type, struct label_part method)
{
    if (!label_part_equals(type, "dynamicClass")) {
        csharp_add_type(out, type);
        buffer_add_byte(out, '.');
    }
    buffer_add(out, method.start, method.end - method.start);
}

static bool read_method(struct code *code)
{
    const char *colons = strstr(code->label, "::");
    if (!colons)
        return false;
    struct label_part assembly = find_assembly(code->label, colons);
    struct label_part parameters = find_parameters(colons + 2);
    if (!assembly.start || !parameters.start || (*parameters.end && *parameters.end != '['))
        return false;
    struct label_part type = {assembly.end + 2, colons};
    struct label_part method = {colons + 2, parameters.start};

    CLEANUP(buffer_free) struct buffer text = {0};
    dotnet_add_method_name(&text, type, method);
    code->function.name = arena_copy(&code->arena, text.bytes, text.size);
    text.size = 0;
    csharp_add_signature(&text, parameters);
    code->function.signature = arena_copy(&code->arena, text.bytes, text.size);
    code->function.module = arena_copy(&code->arena, assembly.start, assembly.end - assembly.start);
    code->function.flags = FUNCTION_MANAGED | (is_generated(type, method) ? FUNCTION_GENERATED : 0);
    read_tier(code, parameters.end);
    return true;
}

bool dotnet_read_label(struct code *code)
{
    return read_stub(code) || read_method(code);
}
