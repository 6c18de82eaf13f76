#include "runtime_steps.h"

#include "fuzz.h"
#include "runtime/dotnet/label.h"
#include "runtime/dotnet/step.h"
#include "runtime/erlang/label.h"
#include "runtime/jsc/label.h"
#include "runtime/mono/label.h"
#include "runtime/mono/step.h"

static const struct {
    bool (*read)(struct code *code);
    const char *label;
} kinds[] = {
    {dotnet_read_label, "void [P] P::F()[Optimized]"},
    {dotnet_read_label, "void [P] P::F()[OptimizedTier1OSR]"},
    {mono_read_map_label, "P:F (int)"},
    {mono_read_map_label, "generic_trampoline_jit"},
    {jsc_read_label, "JSC-DFG: f#AbCdEf"},
    {jsc_read_label, "JSC-Thunk: call"},
    {jsc_read_label, "JSC-Thunk: arityFixup"},
    {erlang_read_label, "m:f/2"},
    {erlang_read_label, "m:f/2-CodeInfoPrologue"},
    {erlang_read_label, "global::call_light_bif_shared"},
    {erlang_read_label, "global::process_main"},
};

void runtime_steps_init(struct runtime_steps *steps, struct code *code, size_t choice)
{
    *steps = (struct runtime_steps){.jsc_image.path = "jsc"};
    jsc_stepper_init(&steps->jsc, &steps->jsc_image);
    erlang_stepper_init(&steps->erlang);
    code->label = code->function.name = kinds[choice % COUNT_OF(kinds)].label;
    FUZZ_CHECK(kinds[choice % COUNT_OF(kinds)].read(code));
}

enum step runtime_steps_take(void *context, struct walk *walk, const struct place *place)
{
    struct runtime_steps *steps = context;
    if (jsc_kind_of(place->code))
        return jsc_step(&steps->jsc, walk, place);
    if (erlang_kind_of(place->code))
        return erlang_step(&steps->erlang, walk, place);
    if (place->code && place->code->kind == DOTNET_METHOD)
        return dotnet_step_method(walk, place, NULL);
    return mono_step(walk, place);
}

void runtime_steps_free(struct runtime_steps *steps)
{
    jsc_stepper_free(&steps->jsc);
    erlang_stepper_free(&steps->erlang);
}
