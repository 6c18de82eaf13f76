/* The tables that the viewer selects from and adds up. viewer/data/profile.js tells what is in. */
#pragma once

#include "output/viewer/parts.h"

/* "profile" and "before". Neither profile may have been transformed. */
extern const struct viewer_part_kind profile_part;
extern const struct viewer_part_kind before_part;
