#include "query/compilations.h"

#include <string.h>

static uint64_t methods_in(const struct profile_code *code)
{
    return code->flags & CODE_RECORD_PIECE ? 0 : code->compilations;
}

static void count_compiler(struct compilations *compilations, struct interner *keys,
                           const struct profile_code *code)
{
    uintptr_t key[] = {code->tier, (uintptr_t)code->compiler};
    bool added;
    uint32_t number = interner_add(keys, key, sizeof key, &added);
    if (added)
        vector_push(&compilations->compilers,
                    (struct compiler_total){.tier = code->tier, .compiler = code->compiler});
    struct compiler_total *total = &compilations->compilers.items[number - 1];
    total->methods += methods_in(code);
    total->bytes += code->compilations * code->size;
    compilations->methods += methods_in(code);
    compilations->bytes += code->compilations * code->size;
}

/* Each process compiles for itself, which is no recompilation. */
static void count_function(struct compilations *compilations, struct map *places,
                           const struct profile *profile, const struct profile_code *code)
{
    uint64_t key = map_pair(code->process, code->function);
    if (!map_get(places, key)) {
        vector_push(&compilations->recompiled,
                    (struct recompiled){.function = &profile->functions.items[code->function]});
        map_put(places, key, compilations->recompiled.count);
    }
    struct recompiled *entry = &compilations->recompiled.items[map_get(places, key) - 1];
    entry->compilations += methods_in(code);
    entry->by_tier[code->tier] += methods_in(code);
    entry->bytes += code->compilations * code->size;
}

static int by_tier(const void *left, const void *right)
{
    const struct compiler_total *a = left;
    const struct compiler_total *b = right;
    return a->tier != b->tier ? COMPARE(a->tier, b->tier) : strcmp(a->compiler, b->compiler);
}

static int most_often_first(const void *left, const void *right)
{
    const struct recompiled *a = left;
    const struct recompiled *b = right;
    if (a->compilations != b->compilations)
        return COMPARE(b->compilations, a->compilations);
    return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->function, b->function);
}

static void keep_recompiled(struct compilations *compilations)
{
    vector_sort(&compilations->recompiled, most_often_first);
    CLEANUP(map_free) struct map listed = {0};
    size_t kept = 0;
    vector_each (entry, &compilations->recompiled) {
        if (entry->compilations < 2 || map_get(&listed, (uintptr_t)entry->function))
            continue;
        map_put(&listed, (uintptr_t)entry->function, true);
        compilations->recompiled.items[kept++] = *entry;
    }
    compilations->recompiled.count = kept;
}

void compilations_make(const struct selection *selection, struct compilations *compilations)
{
    *compilations = (struct compilations){0};
    CLEANUP(interner_free) struct interner compilers = {0};
    CLEANUP(map_free) struct map functions = {0};
    vector_each (code, &selection->profile->code) {
        if (!code->compilations || !selection->choice.processes[code->process] ||
            !query_covers_time(selection->query, code->time))
            continue;
        count_compiler(compilations, &compilers, code);
        if (code->function && !(code->flags & CODE_RECORD_BYTECODE))
            count_function(compilations, &functions, selection->profile, code);
    }
    vector_sort(&compilations->compilers, by_tier);
    keep_recompiled(compilations);
}

void compilations_free(struct compilations *compilations)
{
    vector_free(&compilations->compilers);
    vector_free(&compilations->recompiled);
}
