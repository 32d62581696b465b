find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(cordon_test_support STATIC ${support})
target_include_directories(cordon_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(cordon_test_support PUBLIC cordon_sys GTest::gmock GTest::gtest_main rapidcheck)
target_compile_definitions(cordon_test_support PUBLIC CORDON_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Optimising the tests would double the build's time.
target_compile_options(cordon_test_support PUBLIC -O0 -U_FORTIFY_SOURCE)

# One precompiled header for every test program.
add_executable(cordon_test_headers EXCLUDE_FROM_ALL support/temp_folder.cpp)
target_link_libraries(cordon_test_headers PRIVATE cordon_test_support)
target_precompile_headers(cordon_test_headers PRIVATE <gmock/gmock.h> <gtest/gtest.h> <filesystem>)

# tests/NAME holds the program NAME_test, for the layer src/NAME.
file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
foreach(name IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  if(sources AND TARGET cordon_${name})
    add_executable(${name}_test ${sources})
    target_link_libraries(${name}_test PRIVATE cordon_${name} cordon_test_support)
    target_precompile_headers(${name}_test REUSE_FROM cordon_test_headers)
    add_test(NAME ${name} COMMAND ${name}_test)
    set_tests_properties(${name} PROPERTIES TIMEOUT 120)
  endif()
endforeach()
target_link_libraries(plan_test PRIVATE cordon_spec)

add_subdirectory(fuzz)
