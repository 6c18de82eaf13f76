#include "naming/tail_calls.h"

#include "naming/native_listing.h"
#include "runtime/runtime.h"

void tail_calls_add_place(struct tail_calls *calls, uint32_t location, struct native_place place)
{
    vector_push(&calls->places, place);
    if (location >= calls->of_location.count)
        vector_resize(&calls->of_location, location + 1);
    calls->of_location.items[location] = calls->places.count;
}

static const struct native_place *find_place(const struct tail_calls *calls, uint32_t location)
{
    uint32_t number = location < calls->of_location.count ? calls->of_location.items[location] : 0;
    return number ? &calls->places.items[number - 1] : NULL;
}

static void write_chain(struct catalog *catalog, const struct native_place *caller,
                        const struct tail_chain *chain, struct tail_call_record record)
{
    struct scope scopes[TAIL_CHAIN_LIMIT * NATIVE_SCOPE_LIMIT];
    record.scopes.items = scopes;
    record.tier = TIER_NATIVE;
    for (size_t i = 0; i < chain->count; i++) {
        struct native_name name;
        names_find(caller->names, chain->addresses[i], &name);
        if (!name.scope_count)
            return;
        if (!chain->is_whole) {
            name.scope_count = 1;
            name.scopes[0].line = 0;
            name.scopes[0].line_file = "";
        }
        if (i == 0 && caller->runtime && caller->runtime->classify_function)
            record.tier = caller->runtime->classify_function(name.scopes[0].name);
        native_scopes_describe(catalog, &name, caller->module, &scopes[record.scopes.count]);
        record.scopes.count += name.scope_count;
    }
    catalog_add(catalog, &(struct record){RECORD_TAIL_CALL, .tail_call = record});
}

void tail_calls_restore(struct tail_calls *calls, struct catalog *catalog, struct neighbours pair)
{
    const struct native_place *caller = find_place(calls, pair.caller);
    const struct native_place *callee = find_place(calls, pair.callee);
    if (!caller || !callee || !names_have_lines(caller->names) ||
        map_get(&calls->seen, map_pair(pair.caller, callee->code)))
        return;
    map_put(&calls->seen, map_pair(pair.caller, callee->code), true);
    struct tail_chain chain;
    names_find_tail_chain(caller->names, caller->address,
                          callee->names == caller->names ? callee->code_start : 0, &chain);
    if (chain.count)
        write_chain(catalog, caller, &chain,
                    (struct tail_call_record){.location = pair.caller, .callee = callee->code});
}

void tail_calls_free(struct tail_calls *calls)
{
    vector_free(&calls->places);
    vector_free(&calls->of_location);
    map_free(&calls->seen);
}
