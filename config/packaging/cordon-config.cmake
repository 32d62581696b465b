include(${CMAKE_CURRENT_LIST_DIR}/cordon-targets.cmake)
