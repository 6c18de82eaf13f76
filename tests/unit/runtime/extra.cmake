target_link_options(runtime_node_inspector_test PRIVATE
  LINKER:--wrap=socket,--wrap=bind,--wrap=connect)
