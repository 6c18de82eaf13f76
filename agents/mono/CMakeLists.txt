find_path(MONO_INCLUDE_DIR mono/metadata/profiler.h PATH_SUFFIXES mono-2.0)
if(NOT MONO_INCLUDE_DIR)
  message(STATUS "Mono's headers (libmono-2.0-dev) are missing: its module is left out")
  return()
endif()

file(GLOB mono_sources CONFIGURE_DEPENDS *.c)
jitsight_agent(mono libmono-profiler-jitsight.so ${mono_sources})
target_link_libraries(jitsight_agent_mono PRIVATE m)
target_include_directories(jitsight_agent_mono SYSTEM PRIVATE ${MONO_INCLUDE_DIR})
# For two headers that need no linking: the cursor, and the form of a label.
target_include_directories(jitsight_agent_mono PRIVATE ${PROJECT_SOURCE_DIR}/src)
# Mono's functions come from the program that loads the module. If one is missing, Mono goes on
# without us.
target_link_options(jitsight_agent_mono PRIVATE LINKER:-z,undefs)
