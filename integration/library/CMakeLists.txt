# Programs that use the library with the real `cordon`. test_library.py runs them.
add_executable(cordon-library-test library_test.cpp)
target_link_libraries(cordon-library-test PRIVATE cordon_test_support)
target_precompile_headers(cordon-library-test REUSE_FROM cordon_test_headers)

add_executable(cordon-library-host host.cpp)
add_executable(cordon-library-bench ${PROJECT_SOURCE_DIR}/bench/library.cpp)
add_executable(cordon-library-example EXCLUDE_FROM_ALL example/example.cpp)  # for clang-tidy; the test builds its own
foreach(name test host bench example)
  target_link_libraries(cordon-library-${name} PRIVATE cordon::cordon)
  set_target_properties(cordon-library-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
