#include "first_code.h"

#include <mono/metadata/appdomain.h>
#include <mono/metadata/class.h>

#include "common/pair_table.h"

#define DOMAIN_SLOTS 256

enum verdict {
    VERDICT_ALONE = 1,
    VERDICT_CONTESTED,
};

/* The first two are by method and domain. Their first entry stays, which settles any race. */
static struct {
    struct pair_table starts;
    struct pair_table verdicts;
    struct pair_table precompiled_images;
    _Atomic uint32_t lives[DOMAIN_SLOTS]; /* a domain's id and address are used again */
} first_state;

static uint64_t key_of(MonoDomain *domain)
{
    uint32_t id = mono_domain_get_id(domain);
    return (uint64_t)id << 32 | first_state.lives[id % DOMAIN_SLOTS];
}

void first_code_claim(MonoMethod *method, const void *start)
{
    MonoDomain *domain = mono_domain_get();
    /* One without a token has no lines, and a program may make such methods for ever. */
    if (!domain || !mono_method_get_token(method))
        return;
    uint64_t key = key_of(domain);
    uint64_t first = pair_table_add(&first_state.starts, (uintptr_t)method, key, (uintptr_t)start);
    if (first != (uintptr_t)start)
        pair_table_add(&first_state.verdicts, (uintptr_t)method, key, VERDICT_CONTESTED);
}

static uintptr_t image_of(MonoMethod *method)
{
    return (uintptr_t)mono_class_get_image(mono_method_get_class(method));
}

void first_code_forgo(MonoMethod *method)
{
    /* Wrappers are filed under whatever class suits them. */
    if (mono_method_get_token(method))
        pair_table_add(&first_state.precompiled_images, image_of(method), 0, true);
}

/* Only the root domain uses precompiled code. */
static bool may_be_precompiled(MonoMethod *method, MonoDomain *domain)
{
    return domain == mono_get_root_domain() &&
           pair_table_find(&first_state.precompiled_images, image_of(method), 0);
}

bool first_code_is(MonoMethod *method, MonoDomain *domain, const void *start)
{
    if (!domain || may_be_precompiled(method, domain))
        return false;
    uint64_t key = key_of(domain);
    return pair_table_find(&first_state.starts, (uintptr_t)method, key) == (uintptr_t)start &&
           pair_table_add(&first_state.verdicts, (uintptr_t)method, key, VERDICT_ALONE) ==
               VERDICT_ALONE;
}

static void on_domain_unloaded(MonoProfiler *profiler, MonoDomain *domain)
{
    (void)profiler;
    first_state.lives[(uint32_t)mono_domain_get_id(domain) % DOMAIN_SLOTS]++;
}

void first_code_watch(MonoProfilerHandle handle)
{
    mono_profiler_set_domain_unloaded_callback(handle, on_domain_unloaded);
}
