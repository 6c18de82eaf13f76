#include "query/diff/catalogue.h"

#include <string.h>

#include "base/alloc.h"
#include "query/diff/places.h"
#include "query/diff/stable_name.h"

/* What the members of a family share. */
struct family {
    uint32_t stem;
    uint32_t signature;
    uint32_t module;
    uint32_t file;
};

struct member {
    struct family family;
    bool is_fresh;
    uint64_t build;
    struct sibling sibling;
};

struct matching {
    struct catalogue *catalogue;
    struct sightings *fresh;
    bool *taken; /* by known function */
    VECTOR(struct member) members;
};

uint32_t catalogue_text(struct catalogue *catalogue, const char *text)
{
    return *text ? interner_add_text(&catalogue->texts, text) : 0;
}

void catalogue_free(struct catalogue *catalogue)
{
    interner_free(&catalogue->texts);
    sightings_free(&catalogue->functions);
    map_free(&catalogue->place_of_path);
    map_free(&catalogue->rebuilt);
}

static void add_members(struct matching *matching, const struct sightings *sightings)
{
    for (uint32_t i = 1; i < sightings->all.count; i++) {
        const struct sighting *sighting = &sightings->all.items[i];
        const struct identity *identity = &sighting->identity;
        struct family family = {identity->stem, identity->signature,
                                place_of(matching->catalogue, identity->module),
                                place_of(matching->catalogue, identity->file)};
        vector_push(&matching->members,
                    (struct member){family, sightings == matching->fresh, sighting->build,
                                    .sibling = {identity->position, sighting->samples, i, 0}});
    }
}

static int family_compare(const struct member *a, const struct member *b)
{
    return memcmp(&a->family, &b->family, sizeof a->family);
}

static int by_family(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;
    if (family_compare(a, b))
        return family_compare(a, b);
    if (a->is_fresh != b->is_fresh)
        return COMPARE(a->is_fresh, b->is_fresh);
    return position_compare(&a->sibling.position, &b->sibling.position);
}

static void accept(struct matching *matching, uint32_t fresh, uint32_t known)
{
    if (!known || matching->taken[known] || matching->fresh->all.items[fresh].function)
        return;
    matching->taken[known] = true;
    matching->fresh->all.items[fresh].function = known;
}

static bool are_of_one_build(const struct member *members, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!members[i].build || members[i].build != members[0].build)
            return false;
    }
    return true;
}

static void match_family(struct matching *matching, const struct member *members, size_t count)
{
    AUTO_FREE struct sibling *siblings = allocate_zeroed(count, sizeof *siblings);
    struct siblings known = {siblings, 0};
    for (size_t i = 0; i < count; i++) {
        siblings[i] = members[i].sibling;
        known.count += !members[i].is_fresh;
    }
    struct siblings fresh = {siblings + known.count, count - known.count};
    bool have_moved = siblings_pair_in_place(known, fresh);
    /* A linker keeps no order that could be trusted. */
    if (!stable_stem_is_unnamed(interner_text(&matching->catalogue->texts, members->family.stem)))
        siblings_pair_in_order(known, fresh, have_moved);
    else if (have_moved && !are_of_one_build(members, count))
        map_put(&matching->catalogue->rebuilt, members->family.stem, true);
    for (size_t i = 0; i < fresh.count; i++)
        accept(matching, fresh.items[i].id, fresh.items[i].partner);
}

static void match_families(struct matching *matching)
{
    add_members(matching, &matching->catalogue->functions);
    add_members(matching, matching->fresh);
    vector_sort(&matching->members, by_family);
    const struct member *members = matching->members.items;
    for (size_t start = 0, end = 0; start < matching->members.count; start = end) {
        while (end < matching->members.count && !family_compare(&members[start], &members[end]))
            end++;
        match_family(matching, &members[start], end - start);
    }
    vector_free(&matching->members);
}

static uint64_t loose_key(const struct matching *matching, const struct identity *identity,
                          bool with_module)
{
    return map_pair(identity->name,
                    with_module ? place_of(matching->catalogue, identity->module) : 0);
}

/* For a function with new parameters or in another file, and a run that knows less of it. */
static void match_by_name(struct matching *matching, bool with_module)
{
    const struct sightings *fresh = matching->fresh;
    CLEANUP(key_census_free) struct key_census census = {0};
    vector_each (known, &matching->catalogue->functions.all)
        key_census_add(&census.known, loose_key(matching, &known->identity, with_module),
                       known->function);
    for (uint32_t i = 1; i < fresh->all.count; i++)
        key_census_add(&census.fresh,
                       loose_key(matching, &fresh->all.items[i].identity, with_module), i);
    for (uint32_t i = 1; i < fresh->all.count; i++) {
        const struct identity *identity = &fresh->all.items[i].identity;
        if (!identity->is_generated)
            accept(matching, i,
                   key_census_partner(&census, loose_key(matching, identity, with_module)));
    }
}

void catalogue_match(struct catalogue *catalogue, struct sightings *fresh)
{
    struct sightings *known = &catalogue->functions;
    vector_resize(&known->all, MAX(known->all.count, 1));
    AUTO_FREE bool *taken = allocate_zeroed(known->all.count, sizeof *taken);
    struct matching matching = {.catalogue = catalogue, .fresh = fresh, .taken = taken};
    places_match(catalogue, fresh);
    match_families(&matching);
    match_by_name(&matching, true);
    match_by_name(&matching, false);
    for (size_t i = 1; i < fresh->all.count; i++) {
        struct sighting *sighting = &fresh->all.items[i];
        if (!sighting->function) {
            sighting->function = known->all.count;
            vector_push(&known->all, *sighting);
        }
        known->all.items[sighting->function] = *sighting;
    }
}
