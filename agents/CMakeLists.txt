# What is loaded into a VM. Each agent has a folder of its own below JITSIGHT_AGENT_DIR.

file(GLOB common_sources CONFIGURE_DEPENDS common/*.c)
add_library(jitsight_agent_common STATIC ${common_sources})
target_include_directories(jitsight_agent_common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(jitsight_agent_common PUBLIC jitsight_sender PRIVATE jitsight_warnings)
set_target_properties(jitsight_agent_common PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

# jitsight_agent(NAME FILE source...) makes the target jitsight_agent_NAME. It exports only what
# asks for it, and is never unloaded, since the VM keeps its callbacks.
function(jitsight_agent name file)
  set(target jitsight_agent_${name})
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE
        jitsight_agent_common jitsight_warnings Threads::Threads ${CMAKE_DL_LIBS})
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

add_subdirectory(jvm)
add_subdirectory(malloc)
add_subdirectory(mono)
add_subdirectory(node)
add_subdirectory(php)
