/* Steps over one frame of a method. */
#pragma once

#include "unwind/walk.h"

enum step dotnet_step_method(struct walk *walk, const struct place *place);
