/*
 * What optimised code keeps for the deoptimiser: the functions inlined in it, the call for which
 * each stands, and the source positions of its instructions.
 */
#pragma once

#include "runtime/node/inlining_sites.h"
#include "runtime/node/v8_objects.h"

/*
 * False unless all of it fits together: the collector does not mend the pointers of dead code.
 * `function` gets the code's own. The texts go into `arena`. The facts must be freed either way.
 */
bool deopt_data_read(struct v8_heap *heap, const struct v8_code *code, struct arena *arena,
                     struct source_function *function, struct inlining_facts *facts);
