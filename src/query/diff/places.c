#include "query/diff/places.h"

#include <string.h>

#define MOST_COMPONENTS 8

struct placing {
    struct catalogue *catalogue;
    struct map paths; /* of the fresh run */
    struct map taken; /* places that one of those has */
};

static void settle(struct placing *placing, uint32_t path, uint32_t place)
{
    if (!path || !place || place_of(placing->catalogue, path) || map_get(&placing->taken, place))
        return;
    map_put(&placing->catalogue->place_of_path, path, place);
    map_put(&placing->taken, place, true);
}

static void note_path(struct placing *placing, uint32_t path)
{
    if (!path)
        return;
    map_put(&placing->paths, path, true);
    if (place_of(placing->catalogue, path))
        map_put(&placing->taken, place_of(placing->catalogue, path), true);
}

static uint32_t tail_of(struct catalogue *catalogue, uint32_t path, unsigned components)
{
    const char *text = interner_text(&catalogue->texts, path);
    const char *tail = text + strlen(text);
    while (tail > text && (tail[-1] != '/' || --components))
        tail--;
    return catalogue_text(catalogue, tail);
}

static void match_by_tail(struct placing *placing, unsigned components)
{
    struct catalogue *catalogue = placing->catalogue;
    CLEANUP(key_census_free) struct key_census census = {0};
    map_each (entry, &catalogue->place_of_path) {
        if (entry->key == entry->value && !map_get(&placing->taken, entry->value))
            key_census_add(&census.known, tail_of(catalogue, entry->key, components), entry->value);
    }
    map_each (entry, &placing->paths) {
        if (!place_of(catalogue, entry->key))
            key_census_add(&census.fresh, tail_of(catalogue, entry->key, components), entry->key);
    }
    map_each (entry, &placing->paths)
        settle(placing, entry->key,
               key_census_partner(&census, tail_of(catalogue, entry->key, components)));
}

/* A file under a new name still has functions that no other has. */
static void match_by_content(struct placing *placing, const struct sightings *fresh)
{
    const struct catalogue *catalogue = placing->catalogue;
    CLEANUP(key_census_free) struct key_census census = {0};
    vector_each (known, &catalogue->functions.all)
        key_census_add(&census.known, known->identity.name, known->function);
    for (uint32_t i = 1; i < fresh->all.count; i++)
        key_census_add(&census.fresh, fresh->all.items[i].identity.name, i);
    vector_each (sighting, &fresh->all) {
        const struct identity *identity = &sighting->identity;
        uint32_t partner = key_census_partner(&census, identity->name);
        if (!partner || identity->is_generated)
            continue;
        const struct identity *known = &catalogue->functions.all.items[partner].identity;
        settle(placing, identity->file, place_of(catalogue, known->file));
        settle(placing, identity->module, place_of(catalogue, known->module));
    }
}

void places_match(struct catalogue *catalogue, const struct sightings *fresh)
{
    struct placing placing = {.catalogue = catalogue};
    vector_each (sighting, &fresh->all) {
        note_path(&placing, sighting->identity.file);
        note_path(&placing, sighting->identity.module);
    }
    for (unsigned components = MOST_COMPONENTS; components > 0; components--)
        match_by_tail(&placing, components);
    match_by_content(&placing, fresh);
    map_each (entry, &placing.paths)
        settle(&placing, entry->key, entry->key);
    map_free(&placing.paths);
    map_free(&placing.taken);
}
