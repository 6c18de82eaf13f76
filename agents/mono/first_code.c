#include "first_code.h"

#include <mono/metadata/appdomain.h>
#include <mono/metadata/class.h>

#include "common/pair_map.h"
#include "common/pair_table.h"

enum fact {
    FACT_START,
    FACT_VERDICT,
};

enum verdict {
    VERDICT_ALONE = 1,
    VERDICT_CONTESTED,
};

/* What is known of a domain goes with it, since its address and its methods' are used again. */
struct domain_facts {
    struct domain_facts *next;
    MonoDomain *domain;
    struct pair_map by_method;
};

static struct {
    pthread_mutex_t lock; /* for `domains` and `has_lost_one` */
    struct domain_facts *domains;
    bool has_lost_one; /* for want of memory, so that a rival could pass for the first */
    struct pair_table precompiled_images;
} first_state = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The link to its facts, or else the list's end. */
static struct domain_facts **link_to(const MonoDomain *domain)
{
    struct domain_facts **link = &first_state.domains;
    while (*link && (*link)->domain != domain)
        link = &(*link)->next;
    return link;
}

/* A fact's first value stays, which settles any race. Returns that, or 0 if there is none. */
static uint64_t settle(MonoDomain *domain, MonoMethod *method, enum fact fact, uint64_t value)
{
    pthread_mutex_lock(&first_state.lock);
    struct domain_facts **link = link_to(domain);
    if (!*link && (*link = pages_new(sizeof **link)))
        (*link)->domain = domain;
    uint64_t *known = *link ? pair_map_at(&(*link)->by_method, (uintptr_t)method, fact) : NULL;
    first_state.has_lost_one |= !known;
    if (known && !*known)
        *known = value;
    value = known && !first_state.has_lost_one ? *known : 0;
    pthread_mutex_unlock(&first_state.lock);
    return value;
}

void first_code_claim(MonoMethod *method, const void *start)
{
    MonoDomain *domain = mono_domain_get();
    /* One without a token has no lines, and a program may make such methods for ever. */
    if (domain && mono_method_get_token(method) &&
        settle(domain, method, FACT_START, (uintptr_t)start) != (uintptr_t)start)
        settle(domain, method, FACT_VERDICT, VERDICT_CONTESTED);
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
    return domain && mono_method_get_token(method) && !may_be_precompiled(method, domain) &&
           settle(domain, method, FACT_START, 0) == (uintptr_t)start &&
           settle(domain, method, FACT_VERDICT, VERDICT_ALONE) == VERDICT_ALONE;
}

static void on_domain_unloaded(MonoProfiler *profiler, MonoDomain *domain)
{
    (void)profiler;
    pthread_mutex_lock(&first_state.lock);
    struct domain_facts **link = link_to(domain);
    struct domain_facts *facts = *link;
    if (facts) {
        *link = facts->next;
        pair_map_free(&facts->by_method);
        pages_free(facts, sizeof *facts);
    }
    pthread_mutex_unlock(&first_state.lock);
}

void first_code_watch(MonoProfilerHandle handle)
{
    mono_profiler_set_domain_unloaded_callback(handle, on_domain_unloaded);
}
