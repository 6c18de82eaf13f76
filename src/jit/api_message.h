/* Reads what jitsight.h says of functions and of code. lib/api_format.h has the layout. */
#pragma once

#include "base/cursor.h"
#include "jit/code.h"

/* Whether functions of this tier are written in the VM's language. */
bool api_tier_is_managed(enum tier tier);

/* What follows the event of CHANNEL_CODE_DESCRIBED, or of CHANNEL_NAME_MADE. NULL for nonsense. */
struct code *api_read_code(struct cursor *in, uint64_t address);
struct code *api_read_name(struct cursor *in);
