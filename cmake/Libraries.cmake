# The libraries that we link. Each message names Debian's package.

find_package(Threads REQUIRED)

# jitsight_find(NAME HEADER PACKAGE) makes the target lib::NAME.
function(jitsight_find name header package)
  find_path(${name}_INCLUDE ${header})
  find_library(${name}_LIBRARY ${name})
  if(NOT ${name}_INCLUDE OR NOT ${name}_LIBRARY)
    message(FATAL_ERROR "lib${name} or its header ${header} is missing. Install ${package}.")
  endif()
  add_library(lib::${name} UNKNOWN IMPORTED)
  set_target_properties(lib::${name} PROPERTIES
    IMPORTED_LOCATION ${${name}_LIBRARY} INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE})
endfunction()

jitsight_find(elf libelf.h libelf-dev)
jitsight_find(dw elfutils/libdw.h libdw-dev)
jitsight_find(iberty libiberty/demangle.h libiberty-dev)
jitsight_find(lzma lzma.h liblzma-dev)
jitsight_find(z zlib.h zlib1g-dev)
jitsight_find(deflate libdeflate.h libdeflate-dev)
jitsight_find(zstd zstd.h libzstd-dev)
jitsight_find(xxhash xxhash.h libxxhash-dev)
jitsight_find(microhttpd microhttpd.h libmicrohttpd-dev)
jitsight_find(yajl yajl/yajl_parse.h libyajl-dev)
jitsight_find(zip zip.h libzip-dev)
jitsight_find(Zydis Zydis/Zydis.h libzydis-dev)
if(JITSIGHT_TESTS)
  jitsight_find(cmocka cmocka.h libcmocka-dev)
endif()
