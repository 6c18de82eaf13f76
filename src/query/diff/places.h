/* Which file or module of an earlier run a path stands for. */
#pragma once

#include "query/diff/catalogue.h"

/* Gives each path of the run a place in the catalogue. */
void places_match(struct catalogue *catalogue, const struct sightings *fresh);

static inline uint32_t place_of(const struct catalogue *catalogue, uint32_t path)
{
    return map_get(&catalogue->place_of_path, path);
}
