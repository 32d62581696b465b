find_package(tl-expected REQUIRED)

# Archives, because the programs are static: a mapped library is a host file within the workload's reach.
find_library(CORDON_LIBCAP libcap.a REQUIRED)
find_library(CORDON_LIBSECCOMP libseccomp.a REQUIRED)
find_library(CORDON_LIBSODIUM libsodium.a REQUIRED)
find_library(CORDON_LIBYAJL libyajl_s.a REQUIRED)

# Makes the current folder the library cordon_NAME. The other arguments are what it may use.
function(cordon_layer name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
  add_library(cordon_${name} STATIC ${sources})
  # Not -I, under which src/sys would hide the system's <sys/...> headers.
  target_compile_options(cordon_${name} PUBLIC -iquote${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(cordon_${name} PUBLIC ${ARGN})
endfunction()

# Makes a static program at the top of the build folder.
function(cordon_program name main)
  add_executable(${name} ${main})
  target_link_libraries(${name} PRIVATE ${ARGN})
  target_link_options(${name} PRIVATE -static-pie -Wl,--gc-sections -Wl,-z,relro,-z,now)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

file(GLOB layers CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(layer IN LISTS layers)
  cmake_path(GET layer PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
