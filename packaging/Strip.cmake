# Run by cpack on the staged tree. Symbols stay, since our own code in a program is in its profile.

file(GLOB_RECURSE files "${CPACK_TEMPORARY_DIRECTORY}/*")
list(FILTER files INCLUDE REGEX "(/bin/jitsight|\\.node|\\.so|\\.so\\.[0-9]+|\\.a)$")
execute_process(COMMAND ${CPACK_JITSIGHT_STRIP} --strip-debug ${files} COMMAND_ERROR_IS_FATAL ANY)
