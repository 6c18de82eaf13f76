set(binary_fixtures ${PROJECT_BINARY_DIR}/binary-fixtures)
file(GLOB binary_fixture_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/fixtures/*)
add_custom_command(OUTPUT ${binary_fixtures}/built
  COMMAND sh ${CMAKE_CURRENT_LIST_DIR}/fixtures/build.sh ${binary_fixtures}
  DEPENDS ${binary_fixture_sources}
  COMMENT "Building the libraries that the tests of src/binary read")
add_custom_target(binary_fixtures DEPENDS ${binary_fixtures}/built)

file(GLOB binary_tests ${CMAKE_CURRENT_LIST_DIR}/*_test.c)
foreach(binary_test ${binary_tests})
  get_filename_component(binary_test ${binary_test} NAME_WE)
  add_dependencies(binary_${binary_test} binary_fixtures)
endforeach()
