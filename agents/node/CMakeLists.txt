jitsight_agent(node hook.node
  bytecode_sizes.c collect.c compilations.c deopts.c heap.c hook.c invitation.c lines.c pauses.c)
jitsight_agent_file(node preload.cjs)
