# How a folder of src/ becomes a library, and the flags that all our code shares.

# Agents sit here below the install prefix, and below the build folder too.
set(JITSIGHT_AGENT_DIR lib/jitsight)

add_library(jitsight_warnings INTERFACE)
target_compile_definitions(jitsight_warnings INTERFACE _GNU_SOURCE)
target_compile_options(jitsight_warnings INTERFACE
  -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
  $<$<BOOL:${JITSIGHT_WERROR}>:-Werror>)

# Code that is loaded into a VM stays out of this: a sanitizer's runtime must start with its process.
add_library(jitsight_sanitizers INTERFACE)
if(JITSIGHT_FUZZ)
  target_compile_options(jitsight_sanitizers INTERFACE -fsanitize=fuzzer-no-link)
endif()
if(JITSIGHT_SANITIZE OR JITSIGHT_FUZZ)

  target_compile_options(jitsight_sanitizers INTERFACE
    -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(jitsight_sanitizers INTERFACE -fsanitize=address,undefined)
endif()

# jitsight_part(NAME [USES part...] [LIBRARIES library...]): every C file below src/NAME.
function(jitsight_part name)
  cmake_parse_arguments(PART "" "" "USES;LIBRARIES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.c)
  list(TRANSFORM PART_USES PREPEND jitsight_)
  if(NOT sources)
    add_library(jitsight_${name} INTERFACE)
    target_link_libraries(jitsight_${name} INTERFACE ${PART_USES} ${PART_LIBRARIES})
    return()
  endif()
  add_library(jitsight_${name} STATIC ${sources})
  target_include_directories(jitsight_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(jitsight_${name} PUBLIC _GNU_SOURCE
    JITSIGHT_VERSION="${PROJECT_VERSION}" JITSIGHT_AGENT_DIR="${JITSIGHT_AGENT_DIR}")
  target_link_libraries(jitsight_${name}
    PUBLIC ${PART_USES} ${PART_LIBRARIES} jitsight_sanitizers
    PRIVATE jitsight_warnings)
endfunction()
