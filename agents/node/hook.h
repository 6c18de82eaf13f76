/* What the hook's parts share. V8 gives most of its callbacks no context. */
#pragma once

#include "sender.h"
#include "v8_api.h"

extern struct sender hook_sender;
