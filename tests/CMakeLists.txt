add_subdirectory(fuzz)
add_subdirectory(unit)


find_program(JITSIGHT_NODE node DOC "The Node that runs the system tests")

# These need no VM and take a few seconds each: scripts/test --quick runs them.
set(quick_system_tests bad_input behaviour recordings report)

file(GLOB system_tests CONFIGURE_DEPENDS system/*.test.js)
foreach(file ${system_tests})
  get_filename_component(name ${file} NAME_WE)
  set(labels system)
  if(name IN_LIST quick_system_tests)
    list(APPEND labels quick)
  endif()
  add_test(NAME system_${name}
    COMMAND ${JITSIGHT_NODE} ${CMAKE_CURRENT_SOURCE_DIR}/system/harness/run_file.js ${file})
  set_tests_properties(system_${name} PROPERTIES
    LABELS "${labels}" TIMEOUT 600 ENVIRONMENT JITSIGHT_BUILD=${PROJECT_BINARY_DIR})
endforeach()
# The kernel's allowance of locked memory is shared by all of one user's recorders.
set_tests_properties(system_sampling PROPERTIES RUN_SERIAL ON)
# These samplers work from the recorder's own thread, so a busy processor skews their shares.
set_tests_properties(system_suspend system_suspend_split system_wall PROPERTIES RUN_SERIAL ON)

foreach(check format includes shell eslint types tidy)
  add_test(NAME lint_${check} COMMAND ${PROJECT_SOURCE_DIR}/scripts/lint --only ${check})
  set_tests_properties(lint_${check} PROPERTIES
    LABELS "lint;quick" TIMEOUT 1200 ENVIRONMENT JITSIGHT_BUILD=${PROJECT_BINARY_DIR})
endforeach()
set_tests_properties(lint_tidy PROPERTIES LABELS lint RUN_SERIAL ON)
