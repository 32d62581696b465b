cmake_minimum_required(VERSION 3.22)
project(cordon VERSION 0.1.0 DESCRIPTION "An OCI runtime that hardens every container" LANGUAGES CXX)

option(CORDON_DEVELOP "Build the tests, and treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Most code runs once, so a start pays more for the pages that it faults in than for its instructions.
set(CMAKE_CXX_FLAGS_RELEASE "-Os -D_FORTIFY_SOURCE=2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
                    -fstack-protector-strong -ffunction-sections -fdata-sections)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
if(CORDON_DEVELOP)
  add_compile_options(-Werror)
endif()

add_subdirectory(src)
include(config/packaging/install.cmake)
if(CORDON_DEVELOP)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(integration/probe)
  add_subdirectory(integration/library)
endif()
