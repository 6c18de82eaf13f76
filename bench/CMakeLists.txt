# Built on request, by the benchmark that needs it.
add_executable(large_recording EXCLUDE_FROM_ALL programs/large_recording.c)
target_link_libraries(large_recording PRIVATE jitsight_trace)
