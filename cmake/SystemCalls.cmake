# The names of the system calls, from the kernel's headers.

# jitsight_system_calls(TARGET): lets it include system_calls_64.inc and system_calls_32.inc, which
# have a line `[NUMBER] = "name",` for each call.
function(jitsight_system_calls target)
  set(folder ${PROJECT_BINARY_DIR}/generated/system_calls)
  foreach(bits 64 32)
    find_file(SYSTEM_CALLS_${bits}_HEADER asm/unistd_${bits}.h)
    if(NOT SYSTEM_CALLS_${bits}_HEADER)
      message(FATAL_ERROR "The header asm/unistd_${bits}.h is missing. Install linux-libc-dev.")
    endif()
    set(definition "^#define __NR_([a-z0-9_]+)[ \t]+([0-9]+)$")
    file(STRINGS ${SYSTEM_CALLS_${bits}_HEADER} rows REGEX "${definition}")
    list(TRANSFORM rows REPLACE "${definition}" "[\\2] = \"\\1\",")
    list(JOIN rows "\n" rows)
    file(GENERATE OUTPUT ${folder}/system_calls_${bits}.inc CONTENT "${rows}\n")
  endforeach()
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
