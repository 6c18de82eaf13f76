/*
 * After an attach, a method is announced a tenth of a second after it has begun to run. Its name
 * can come late, but a walk cannot wait, so its bounds are read from the process meanwhile.
 */
#pragma once

#include "base/map.h"
#include "runtime/dotnet/precompiled.h"

/* All zero is empty. */
struct dotnet_outlines {
    struct precompiled_images images;
    struct range_map found; /* of struct code */
    struct map missed;      /* addresses that are in no method */
    uint64_t since;         /* the time of the oldest of both */
};

/* Forgets what is old by `time`, since the end of code is announced late too. */
void dotnet_outlines_age(struct dotnet_outlines *outlines, uint64_t time);

/*
 * The same place; but if it lacks code and is in a method, with a nameless one that lasts until
 * it has aged. `outlines` may be NULL.
 */
struct place dotnet_outline(struct dotnet_outlines *outlines, struct process *process,
                            struct place place);

void dotnet_outlines_free(struct dotnet_outlines *outlines);
