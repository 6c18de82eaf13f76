/* Steps over one frame of a method. */
#pragma once

#include "runtime/dotnet/outlines.h"
#include "unwind/walk.h"

/* `outlines` may be NULL. */
enum step dotnet_step_method(struct walk *walk, const struct place *place,
                             struct dotnet_outlines *outlines);
