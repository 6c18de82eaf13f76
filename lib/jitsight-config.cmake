# Gives jitsight::shared and jitsight::static.
include(${CMAKE_CURRENT_LIST_DIR}/jitsight-targets.cmake)
