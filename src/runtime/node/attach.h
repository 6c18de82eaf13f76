/* How a Node that runs without our hook gets its names: from its heap, or by loading the hook. */
#pragma once

#include "runtime/node/frames.h"
#include "runtime/runtime.h"

/* Sets `unnamed`, and starts the finder after an attach to a build that can be read. */
void node_attach_prepare(struct node_frames *frames);

/* If the heap cannot be read: loads the hook, or else notes that --inject would. */
struct error *node_attach_begin(struct node_frames *frames);

void node_attach_foresee(struct node_frames *frames, const struct circumstances *given,
                         struct outlook *outlook);
