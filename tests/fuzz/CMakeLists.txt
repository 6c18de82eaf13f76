# NAME_fuzz.c is the program fuzz_NAME. Without JITSIGHT_FUZZ they are only known, for clang-tidy.
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzz.c)
file(GLOB helpers CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM helpers ${fuzzers})
if(NOT MONO_INCLUDE_DIR)
  list(FILTER fuzzers EXCLUDE REGEX "/mono_fuzz[.]c$")
endif()
add_library(fuzz_helpers STATIC EXCLUDE_FROM_ALL ${helpers})
target_link_libraries(fuzz_helpers PUBLIC jitsight_cli)

add_custom_target(fuzzers)
foreach(file ${fuzzers})
  get_filename_component(name ${file} NAME_WE)
  string(REGEX REPLACE "(.*)_fuzz" "fuzz_\\1" name ${name})
  add_executable(${name} EXCLUDE_FROM_ALL ${file})
  target_link_libraries(${name} PRIVATE fuzz_helpers)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
endforeach()

# In that fuzzer, calls of each function NAME go to its own __wrap_NAME.
function(fuzz_replace fuzzer)
  list(TRANSFORM ARGN PREPEND LINKER:--wrap=)
  target_link_options(${fuzzer} PRIVATE ${ARGN})
endfunction()
fuzz_replace(fuzz_small file_read regcomp regfree)
fuzz_replace(fuzz_hotspot clock_gettime threads_list_compilers)
fuzz_replace(fuzz_channel recording_flush sampler_set_running store_is_file)
fuzz_replace(fuzz_sockets socket bind connect listen accept4 kill usleep readlinkat
  file_read file_open_handle attach_socket_connect spool_open_socket)

# An agent must be there before a VM is asked to load it.
set(agents ${CMAKE_CURRENT_BINARY_DIR}/empty_agents)
file(WRITE ${agents}/node/hook.node "")
file(WRITE ${agents}/jvm/libjitsight-jvm.so "")
target_compile_definitions(fuzz_sockets PRIVATE AGENT_DIRECTORY="${agents}")

if(MONO_INCLUDE_DIR)
  set(mono ${PROJECT_SOURCE_DIR}/agents/mono)
  target_sources(fuzz_mono PRIVATE ${mono}/mdb.c ${mono}/pdb.c)
  target_include_directories(fuzz_mono PRIVATE ${mono})
  target_include_directories(fuzz_mono SYSTEM PRIVATE ${MONO_INCLUDE_DIR})
endif()
