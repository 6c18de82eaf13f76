/* Steps over one frame of a method or a stub. */
#pragma once

#include "unwind/walk.h"

enum step dotnet_step(struct walk *walk, const struct place *place);
