# What is loaded into a VM. Each agent has a folder of its own below JITSIGHT_AGENT_DIR.

# jitsight_agent(NAME FILE source...) makes the target jitsight_agent_NAME. It exports only what
# asks for it, and is never unloaded, since the VM keeps its callbacks.
function(jitsight_agent name file)
  set(target jitsight_agent_${name})
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE
    jitsight_sender jitsight_warnings Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:-z,defs LINKER:-z,now)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${file} PREFIX "" SUFFIX "" C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${JITSIGHT_AGENT_DIR}/${name})
  install(TARGETS ${target} LIBRARY DESTINATION ${JITSIGHT_AGENT_DIR}/${name})
  add_dependencies(jitsight ${target})
endfunction()

# jitsight_agent_file(NAME FILE) puts a file beside that agent, as it is.
function(jitsight_agent_file name file)
  configure_file(${file} ${PROJECT_BINARY_DIR}/${JITSIGHT_AGENT_DIR}/${name}/${file} COPYONLY)
  install(FILES ${file} DESTINATION ${JITSIGHT_AGENT_DIR}/${name})
endfunction()

add_subdirectory(node)
