/* Between the listener, which receives a ring, and the channel, which reads it. */
#pragma once

#include "jit/channel.h"

/* NULL unless `memory` is a ring that cannot shrink under us. The descriptor stays the caller's. */
struct channel *channel_open(int memory, pid_t pid);
