/* How the agent of --trace gets into a JVM: on its command line, or through its attach interface.
 */
#pragma once

#include "runtime/hotspot/jvm.h"

/* HotSpot tells of exceptions only to an agent that was there when it started. */
#define AGENT_INJECTED_KINDS                                         \
    (ACTIVITY_BIT(ACTIVITY_ALLOC) | ACTIVITY_BIT(ACTIVITY_MONITOR) | \
     ACTIVITY_BIT(ACTIVITY_HEAP_SHOT))
#define AGENT_KINDS (AGENT_INJECTED_KINDS | ACTIVITY_BIT(ACTIVITY_THROW))

void agent_prepare_launch(struct launch_plan *plan);

/* Of a JVM that has started: whether it has the agent, or will get it by --inject. */
bool agent_is_expected(const struct jvm *jvm);

/* At the end of a JVM that ran: says so if it should have had the agent from a launch, and had not.
 */
void agent_check_launch(const struct jvm *jvm);

/* Does nothing unless the request needs the agent. */
struct error *agent_inject(struct jvm *jvm);
