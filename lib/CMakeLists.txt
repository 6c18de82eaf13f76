# The layout of the channel, which both of its ends include.
add_library(jitsight_channel_format INTERFACE)
target_include_directories(jitsight_channel_format INTERFACE ${PROJECT_SOURCE_DIR}/lib)

# The target's end, for whatever is loaded into a program.
add_library(jitsight_sender STATIC sender.c sender_code.c sender_socket.c)
target_link_libraries(jitsight_sender PUBLIC jitsight_channel_format PRIVATE jitsight_warnings)
set_target_properties(jitsight_sender PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
