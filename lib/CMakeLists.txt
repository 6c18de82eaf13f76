# The layouts that both ends of the channel include.
add_library(jitsight_channel_format INTERFACE)
target_include_directories(jitsight_channel_format INTERFACE
  ${PROJECT_SOURCE_DIR}/lib ${PROJECT_SOURCE_DIR}/include)

# The target's end of the channel, for whatever is loaded into a program.
file(GLOB sender_sources CONFIGURE_DEPENDS sender*.c)
add_library(jitsight_sender STATIC ${sender_sources})
target_link_libraries(jitsight_sender PUBLIC jitsight_channel_format PRIVATE jitsight_warnings)
set_target_properties(jitsight_sender PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

# libjitsight is one object file, so that a static link takes its constructors too, and none of its
# inner names can clash with the program's.
file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "sender_(activity|request)[.]c$") # only agents need these

add_library(jitsight_objects OBJECT ${sources})
target_include_directories(jitsight_objects PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(jitsight_objects PRIVATE -fno-lto)
target_link_libraries(jitsight_objects PRIVATE jitsight_warnings)
set_target_properties(jitsight_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
add_custom_command(OUTPUT jitsight.o
  COMMAND ${CMAKE_LINKER} -r -o jitsight.o $<TARGET_OBJECTS:jitsight_objects>
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden jitsight.o
  DEPENDS jitsight_objects $<TARGET_OBJECTS:jitsight_objects>
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(jitsight_static STATIC jitsight.o)

# Threads that end call into it, so it is never unloaded.
add_library(jitsight_shared SHARED $<TARGET_OBJECTS:jitsight_objects>)
target_link_options(jitsight_shared PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/jitsight.map LINKER:-z,nodelete)
set_target_properties(jitsight_shared PROPERTIES
  SOVERSION 1 LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/jitsight.map)

foreach(kind static shared)
  target_include_directories(jitsight_${kind} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
  target_link_libraries(jitsight_${kind} PUBLIC -pthread)
  set_target_properties(jitsight_${kind} PROPERTIES
    OUTPUT_NAME jitsight EXPORT_NAME ${kind} LINKER_LANGUAGE C)
  add_library(jitsight::${kind} ALIAS jitsight_${kind})
endforeach()

include(CMakePackageConfigHelpers)
write_basic_package_version_file(jitsight-config-version.cmake COMPATIBILITY AnyNewerVersion)
configure_file(jitsight.pc.in jitsight.pc @ONLY)
install(TARGETS jitsight_static jitsight_shared EXPORT jitsight DESTINATION lib)
install(EXPORT jitsight NAMESPACE jitsight:: FILE jitsight-targets.cmake
  DESTINATION lib/cmake/jitsight)
install(FILES jitsight-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/jitsight-config-version.cmake
  DESTINATION lib/cmake/jitsight)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/jitsight.pc DESTINATION lib/pkgconfig)
install(FILES ${PROJECT_SOURCE_DIR}/include/jitsight.h DESTINATION include)
