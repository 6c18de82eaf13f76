#include "binary/symbol_name.h"

#include <ctype.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdint.h>
#include <string.h>

#include "base/text.h"

/* libiberty's parser recurses, and takes some 100 bytes of stack for each byte of a name. */
#define MANGLED_LIMIT 4096
#define DEMANGLED_LIMIT 16384
#define COMPONENT_LIMIT 16384
#define TEMPLATE_REFERENCE_LIMIT 32768
#define CXX_OPTIONS (DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP | DMGL_NO_RECURSE_LIMIT)
#define BINDER_DIGIT_LIMIT 2
#define BASE_62_DIGITS "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

struct output {
    char text[DEMANGLED_LIMIT + 1];
    size_t length;
    jmp_buf overflow;
};

static bool is_compiler_suffix(const char *suffix)
{
    static const char *const plain[] = {".cold", ".localalias"};
    static const char *const numbered[] = {".isra.", ".constprop.", ".part.",       ".lto_priv.",
                                           ".llvm.", ".__uniq.",    ".specialized."};
    for (size_t i = 0; i < COUNT_OF(plain); i++) {
        const char *rest = text_after(suffix, plain[i]);
        if (rest && (*rest == '\0' || *rest == '.'))
            return true;
    }
    for (size_t i = 0; i < COUNT_OF(numbered); i++) {
        const char *rest = text_after(suffix, numbered[i]);
        if (rest && isxdigit((unsigned char)*rest))
            return true;
    }
    return false;
}

size_t symbol_name_stem(const char *symbol)
{
    const char *at = symbol + (*symbol != '\0');
    while (*(at += strcspn(at, ".@")) == '.' && !is_compiler_suffix(at))
        at++;
    return at - symbol;
}

bool symbol_name_is_mangled(const char *symbol)
{
    return symbol[0] == '_' && (symbol[1] == 'Z' || (symbol[1] == 'R' && symbol[2] &&
                                                     strchr("CINMXY", symbol[2]) != NULL));
}

bool symbol_name_is_plainer(const char *name, const char *other)
{
    return strspn(name, "_") < strspn(other, "_");
}

/* Back-references let a short name expand without end, and libiberty has no way to stop. */
static void add_output(const char *text, size_t length, void *context)
{
    struct output *output = context;
    /* An empty identifier of Rust's comes as NULL. */
    if (!length)
        return;
    if (length > DEMANGLED_LIMIT - output->length)
        longjmp(output->overflow, 1);
    memcpy(output->text + output->length, text, length);
    output->length += length;
    output->text[output->length] = '\0';
}

/* libiberty counts through a `for<...>` of any length, even in a part that it does not print. */
static bool has_huge_binder(const char *mangled)
{
    for (const char *at = strchr(mangled, 'G'); at; at = strchr(at + 1, 'G')) {
        size_t digits = strspn(at + 1, BASE_62_DIGITS);
        if ((at[-1] == 'F' || at[-1] == 'D') && digits > BINDER_DIGIT_LIMIT &&
            at[1 + digits] == '_')
            return true;
    }
    return false;
}

/* Whether the tree, with its back-references expanded, has at most `*budget` nodes. */
static bool fits(const struct demangle_component *node, size_t *budget)
{
    if (!node)
        return true;
    if (*budget == 0)
        return false;
    --*budget;
    switch (node->type) {
    case DEMANGLE_COMPONENT_CTOR:
        return fits(node->u.s_ctor.name, budget);
    case DEMANGLE_COMPONENT_DTOR:
        return fits(node->u.s_dtor.name, budget);
    case DEMANGLE_COMPONENT_LAMBDA:
    case DEMANGLE_COMPONENT_DEFAULT_ARG:
        return fits(node->u.s_unary_num.sub, budget);
    case DEMANGLE_COMPONENT_EXTENDED_OPERATOR:
        return fits(node->u.s_extended_operator.name, budget);
    case DEMANGLE_COMPONENT_NAME:
    case DEMANGLE_COMPONENT_OPERATOR:
    case DEMANGLE_COMPONENT_BUILTIN_TYPE:
    case DEMANGLE_COMPONENT_EXTENDED_BUILTIN_TYPE:
    case DEMANGLE_COMPONENT_FIXED_TYPE:
    case DEMANGLE_COMPONENT_SUB_STD:
    case DEMANGLE_COMPONENT_TEMPLATE_PARAM:
    case DEMANGLE_COMPONENT_FUNCTION_PARAM:
    case DEMANGLE_COMPONENT_CHARACTER:
    case DEMANGLE_COMPONENT_NUMBER:
    case DEMANGLE_COMPONENT_UNNAMED_TYPE:
        return true;
    default:
        return fits(node->u.s_binary.left, budget) && fits(node->u.s_binary.right, budget);
    }
}

/* libiberty searches the operand of a pack expansion before it prints any of it. */
static bool has_huge_pack(const char *mangled)
{
    if (!strstr(mangled, "Dp") && !strstr(mangled, "sp") && !strstr(mangled, "sZ") &&
        !strstr(mangled, "sP"))
        return false;
    AUTO_FREE void *memory = NULL;
    size_t budget = COMPONENT_LIMIT;
    return !fits(cplus_demangle_v3_components(mangled, CXX_OPTIONS, &memory), &budget);
}

/* libiberty's printer takes stack for each pair of a template and a reference. */
static bool needs_huge_stack(const char *mangled)
{
    size_t templates = 0;
    size_t references = 0;
    for (const char *at = mangled; *at; at++) {
        templates += *at == 'I';
        references += *at == 'R' || *at == 'O';
    }
    return templates * references > TEMPLATE_REFERENCE_LIMIT;
}

static bool demangle_rust(const char *mangled, struct output *output)
{
    output->length = 0;
    if (mangled[1] == 'R' && has_huge_binder(mangled))
        return false;
    if (setjmp(output->overflow))
        return false;
    return rust_demangle_callback(mangled, 0, add_output, output) && output->length;
}

static bool demangle_cxx(const char *mangled, struct output *output)
{
    output->length = 0;
    if (needs_huge_stack(mangled) || has_huge_pack(mangled))
        return false;
    if (setjmp(output->overflow))
        return false;
    return cplus_demangle_v3_callback(mangled, CXX_OPTIONS, add_output, output) && output->length;
}

/* Where the last parentheses open, if only qualifiers follow them; else the end. */
static size_t signature_start(const char *text, size_t length)
{
    const char *close = strrchr(text, ')');
    if (!close || close[1 + strspn(close + 1, "const volatile &")])
        return length;
    size_t depth = 0;
    for (const char *at = close; at > text; at--) {
        depth += *at == ')';
        if (*at == '(' && --depth == 0)
            return at - text;
    }
    return length;
}

struct readable_name symbol_name_readable(const char *symbol, struct arena *arena)
{
    size_t length = symbol_name_stem(symbol);
    AUTO_FREE char *stem = text_copy_n(symbol, MIN(length, MANGLED_LIMIT));
    if (!symbol_name_is_mangled(stem))
        return (struct readable_name){arena_copy_text(arena, stem), ""};
    struct output output;
    /* Rust first: its older scheme is also valid C++. */
    if (demangle_rust(stem, &output))
        return (struct readable_name){arena_copy_text(arena, output.text), ""};
    if (!demangle_cxx(stem, &output))
        return (struct readable_name){arena_copy_text(arena, stem), ""};
    size_t split = signature_start(output.text, output.length);
    return (struct readable_name){arena_copy(arena, output.text, split),
                                  arena_copy_text(arena, output.text + split)};
}
