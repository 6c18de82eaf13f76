# The layout of the channel, which both of its ends include.
add_library(jitsight_channel_format INTERFACE)
target_include_directories(jitsight_channel_format INTERFACE ${PROJECT_SOURCE_DIR}/lib)
