# Any JDK from 11 has the header, and the one binary serves them all.
file(GLOB jdk_includes /usr/lib/jvm/*-17-*/include /usr/lib/jvm/*-[12][0-9]-*/include)
find_path(JVMTI_INCLUDE_DIR jvmti.h HINTS ENV JAVA_HOME PATHS ${jdk_includes} PATH_SUFFIXES include)
if(JVMTI_INCLUDE_DIR)
  file(STRINGS ${JVMTI_INCLUDE_DIR}/jvmti.h has_sampling REGEX SetHeapSamplingInterval)
endif()
if(NOT has_sampling)
  message(STATUS "No jvmti.h of JDK 11 or later (set JAVA_HOME): --trace will not work on the JVM")
  unset(JVMTI_INCLUDE_DIR CACHE)
  return()
endif()

# Names come from the recorder's own code, so that they are those of the samples. The linker drops
# the rest of these files.
set(naming base/arena.c base/buffer.c base/text.c base/utf16.c base/vector.c
  runtime/hotspot/java_names.c runtime/hotspot/java_text.c runtime/hotspot/kotlin_lines.c)
list(TRANSFORM naming PREPEND ${PROJECT_SOURCE_DIR}/src/)

jitsight_agent(jvm libjitsight-jvm.so agent.c allocations.c bytecodes.c heap_shot.c heap_walk.c
  locks.c names.c pauses.c session.c stacks.c sums.c throws.c vm_counters.c ${naming})
target_include_directories(jitsight_agent_jvm PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(jitsight_agent_jvm SYSTEM PRIVATE
  ${JVMTI_INCLUDE_DIR} ${JVMTI_INCLUDE_DIR}/linux)
target_compile_options(jitsight_agent_jvm PRIVATE -ffunction-sections)
target_link_options(jitsight_agent_jvm PRIVATE LINKER:--gc-sections)
target_link_libraries(jitsight_agent_jvm PRIVATE m)
