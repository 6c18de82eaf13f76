#include "runtime/erlang/label.h"

#include <string.h>

#include "base/text.h"

#define OWN_MODULE "erts_beamasm:"

/* Its address marks code as ours. */
static const char compiler[] = "BeamAsm";

static enum erlang_kind kind_of_label(const char *label)
{
    if (text_starts_with(label, OWN_MODULE "normal_exit/"))
        return ERLANG_PROCESS_END;
    if (strcmp(label, "global::process_main") == 0)
        return ERLANG_SCHEDULER;
    if (strcmp(label, "global::call_light_bif_shared") == 0)
        return ERLANG_BIF_CALL;
    if (text_starts_with(label, OWN_MODULE))
        return ERLANG_STUB;
    if (text_ends_with(label, "-CodeInfoPrologue"))
        return ERLANG_PROLOGUE;
    const char *slash = strrchr(label, '/');
    if (slash && slash[1] && !slash[1 + strspn(slash + 1, "0123456789")])
        return ERLANG_FUNCTION;
    return strstr(label, "::") ? ERLANG_STUB : ERLANG_FOREIGN;
}

/* "MODULE:FUNCTION/ARITY" or "MODULE::STUB". The perf map puts a dollar in front. */
bool erlang_read_label(struct code *code)
{
    const char *label = code->label + (code->label[0] == '$');
    const char *colon = strchr(label, ':');
    enum erlang_kind kind = colon ? kind_of_label(label) : ERLANG_FOREIGN;
    if (kind == ERLANG_FOREIGN)
        return false;
    code->kind = kind;
    code->compiler = compiler;
    if (kind != ERLANG_FUNCTION) {
        code->function = (struct source_function){.name = label, .module = "erts"};
        code->tier = TIER_RUNTIME;
        code->flags &= ~CODE_COUNTED;
        return true;
    }
    const struct code_line *first = code_line_at(code, 0);
    code->function = (struct source_function){
        .name = label,
        .module = arena_copy(&code->arena, label, colon - label),
        .file = first ? first->file : NULL,
        .line = first ? first->line : 0,
        .flags = FUNCTION_MANAGED,
    };
    code->tier = TIER_JIT;
    return true;
}

enum erlang_kind erlang_kind_of(const struct code *code)
{
    return code && code->compiler == compiler ? (enum erlang_kind)code->kind : ERLANG_FOREIGN;
}
