# tests/unit/PART/NAME_test.c is one cmocka program, linked with src/PART and with the other C files
# of its folder. A folder whose tests need more says so in a file `extra.cmake`.
file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.c)
foreach(test ${tests})
  get_filename_component(part ${test} DIRECTORY)
  get_filename_component(name ${test} NAME_WE)
  file(GLOB helpers CONFIGURE_DEPENDS ${part}/*.c)
  list(FILTER helpers EXCLUDE REGEX "_test\\.c$")
  add_executable(${part}_${name} ${test} ${helpers})
  target_include_directories(${part}_${name} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${part}_${name} PRIVATE
    SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}")
  target_link_libraries(${part}_${name} PRIVATE jitsight_${part} lib::cmocka)
  add_test(NAME ${part}_${name} COMMAND ${part}_${name})
  set_tests_properties(${part}_${name} PROPERTIES LABELS unit TIMEOUT 120)
endforeach()

file(GLOB extras CONFIGURE_DEPENDS */extra.cmake)
foreach(extra ${extras})
  include(${extra})
endforeach()
