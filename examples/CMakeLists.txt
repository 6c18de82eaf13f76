# Pebble, the VM of docs/make-your-vm-profilable.md. It is not installed.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND CMAKE_SIZEOF_VOID_P EQUAL 8)
  file(GLOB sources CONFIGURE_DEPENDS pebble/*.c)
  add_executable(pebble ${sources})
  target_link_libraries(pebble PRIVATE jitsight::static jitsight_warnings)
endif()
