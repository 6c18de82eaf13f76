# The manual, the completions, and the packages that `cpack` makes of all that is installed.

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(write_reference ${sources})
target_link_libraries(write_reference PRIVATE jitsight_cli jitsight_warnings)

set(made ${CMAKE_CURRENT_BINARY_DIR}/reference)
# Options that are tried on scrap settings leave allocations behind.
add_custom_command(OUTPUT ${made}/_jitsight
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${made}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${made}/man1
  COMMAND ${CMAKE_COMMAND} -E env ASAN_OPTIONS=detect_leaks=0 $<TARGET_FILE:write_reference> ${made}
  DEPENDS write_reference VERBATIM)
add_custom_target(reference DEPENDS ${made}/_jitsight)
add_dependencies(jitsight reference)

install(DIRECTORY ${made}/man1 DESTINATION share/man)
install(FILES ${made}/jitsight.bash DESTINATION share/bash-completion/completions RENAME jitsight)
install(FILES ${made}/jitsight.fish DESTINATION share/fish/vendor_completions.d)
install(FILES ${made}/_jitsight DESTINATION share/zsh/vendor-completions)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/jitsight)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE
  DESTINATION share/doc/jitsight)
install(FILES ${PROJECT_SOURCE_DIR}/examples/word_count.js DESTINATION share/doc/jitsight/examples)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The jitsight authors")
set(CPACK_PACKAGE_DESCRIPTION
  "It shows whole stacks through interpreted, compiled, inlined and native code,
with one command, no flags for the VM and no root.")
set(CPACK_PACKAGE_FILE_NAME jitsight-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_JITSIGHT_STRIP ${CMAKE_STRIP})
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/Strip.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Loaded on demand, so the line above does not find it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libmicrohttpd12)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libdebuginfod1, xdg-utils")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
