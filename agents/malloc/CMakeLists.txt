# LD_PRELOAD names libjitsight-malloc-${PLATFORM}.so, which the dynamic linker completes.
set(stem libjitsight-malloc)
set(folder ${PROJECT_BINARY_DIR}/${JITSIGHT_AGENT_DIR}/malloc)

jitsight_agent(malloc ${stem}-x86_64.so
  allocator.c early.c functions.c operators.c report.c sampled.c watch.c)
# In every build type, a wrapper that only forwards must jump, and so leave no frame.
target_compile_options(jitsight_agent_malloc PRIVATE -O2 -fno-builtin -fno-plt)

# glibc has other names for some 64-bit processors.
file(MAKE_DIRECTORY ${folder})
foreach(platform haswell xeon_phi)
  file(CREATE_LINK ${stem}-x86_64.so ${folder}/${stem}-${platform}.so SYMBOLIC)
  install(FILES ${folder}/${stem}-${platform}.so DESTINATION ${JITSIGHT_AGENT_DIR}/malloc)
endforeach()

# A 32-bit program gets an empty library, or its dynamic linker would complain. It needs no libc.
set(empty ${folder}/${stem}-i686.so)
add_custom_command(OUTPUT ${empty}
  COMMAND ${CMAKE_C_COMPILER} -m32 -shared -nostdlib -x c /dev/null -o ${empty} VERBATIM)
add_custom_target(jitsight_agent_malloc_i686 DEPENDS ${empty})
add_dependencies(jitsight_agent_malloc jitsight_agent_malloc_i686)
install(FILES ${empty} DESTINATION ${JITSIGHT_AGENT_DIR}/malloc)
