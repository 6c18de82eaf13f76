jitsight_agent(node hook.node bytecode_sizes.c heap.c hook.c lines.c)
jitsight_agent_file(node preload.cjs)
