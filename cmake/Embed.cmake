# jitsight_embed(TARGET SYMBOL FILE): gives the target `const char SYMBOL[]`, with the bytes of the
# file and then a zero. A change to the file configures the build again.
function(jitsight_embed target symbol file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} hex HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded/${symbol}.c)
  file(CONFIGURE OUTPUT ${source} CONTENT "const char @symbol@[] = {@bytes@ 0};\n" @ONLY)
  target_sources(${target} PRIVATE ${source})
endfunction()
