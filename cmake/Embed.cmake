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

# jitsight_embed_all(TARGET SYMBOL FOLDER FILE...): gives the target `const char SYMBOL[]`, with each
# file's path below FOLDER, a zero, its text and a zero; and then an empty path. The assembler reads
# the files, and there is no pointer to relocate when the program starts.
function(jitsight_embed_all target symbol folder)
  set(lines ".pushsection .rodata" ".globl ${symbol}" ".type ${symbol}, %object" "${symbol}:")
  foreach(file IN LISTS ARGN)
    file(RELATIVE_PATH name ${folder} ${file})
    list(APPEND lines ".asciz \\\"${name}\\\"" ".incbin \\\"${file}\\\"" ".byte 0")
  endforeach()
  list(APPEND lines ".byte 0" ".size ${symbol}, . - ${symbol}" ".popsection")
  list(JOIN lines "\\n\"\n\"" assembly)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded/${symbol}.c)
  file(CONFIGURE OUTPUT ${source} CONTENT "__asm__(\"@assembly@\");\n" @ONLY)
  # Link-time optimisation does not see a symbol that only the assembler defines.
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${ARGN}" COMPILE_OPTIONS -fno-lto)
  target_sources(${target} PRIVATE ${source})
endfunction()
