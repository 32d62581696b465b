# Only scripts/fuzz builds these, with clang. Every other build lists them for clang-tidy.
find_package(tl-expected REQUIRED)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)

file(GLOB targets CONFIGURE_DEPENDS *.cpp)
add_executable(cordon-fuzz EXCLUDE_FROM_ALL ${targets})

# The parsers and what they call, compiled again. Whole layers would take far longer.
set(parts base/* json/* spec/* policy/* harden/* plan/* report/* admission/* cgroup/systemd cli/process_table
  install/change install/containerd install/docker install/drop_ins install/json_text install/toml* ops/signals
  seccomp/record store/folder store/state survey/git_* survey/image survey/process_sample sys/*
  ../tests/plan/clauses ../tests/plan/made_up_host ../tests/support/temp_folder)
list(TRANSFORM parts REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1.cpp")
file(GLOB sources CONFIGURE_DEPENDS ${parts})
add_library(cordon_fuzzed STATIC EXCLUDE_FROM_ALL ${sources})
set_target_properties(cordon_fuzzed PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(cordon_fuzzed PUBLIC ${sanitizers} -Wno-error
  -iquote${PROJECT_SOURCE_DIR}/src -iquote${PROJECT_SOURCE_DIR}/tests)
target_include_directories(cordon_fuzzed SYSTEM PRIVATE ${CORDON_TOML_HEADERS})
target_link_libraries(cordon_fuzzed PUBLIC tl::expected ${CORDON_LIBYAJL} ${CORDON_LIBSODIUM} ${CORDON_LIBCAP})
target_precompile_headers(cordon_fuzzed PRIVATE <algorithm> <array> <charconv> <functional> <map> <optional> <set>
  <span> <string> <variant> <vector> <fmt/core.h> <tl/expected.hpp>)

target_link_libraries(cordon-fuzz PRIVATE cordon_fuzzed)
target_precompile_headers(cordon-fuzz REUSE_FROM cordon_fuzzed)
# Before clang 18, ASan crashes at random in a position-independent program on a kernel with wide address randomisation.
target_link_options(cordon-fuzz PRIVATE ${sanitizers} -no-pie)
set_target_properties(cordon-fuzz cordon_fuzzed PROPERTIES
  POSITION_INDEPENDENT_CODE OFF RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
