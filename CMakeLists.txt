cmake_minimum_required(VERSION 3.20)
project(jitsight VERSION 0.1.0 DESCRIPTION "A sampling profiler for JIT runtimes" LANGUAGES C)

option(JITSIGHT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(JITSIGHT_FUZZ "Instrument for libFuzzer, with the sanitizers; needs clang" OFF)
option(JITSIGHT_WERROR "Treat warnings as errors" OFF)
option(JITSIGHT_TESTS "Build the tests" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/Parts.cmake)
include(cmake/Embed.cmake)
include(cmake/Libraries.cmake)
include(cmake/SystemCalls.cmake)

add_subdirectory(src)
add_subdirectory(lib)
add_subdirectory(agents)
add_subdirectory(examples)
add_subdirectory(bench)
add_subdirectory(packaging)


if(JITSIGHT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
