include(GNUInstallDirs)

# Shared, with one namespace exported, so that nothing inside it can clash with the host program's own yajl or fmt.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(cordon_client SHARED ${sources})
add_library(cordon::cordon ALIAS cordon_client)
target_link_libraries(cordon_client PRIVATE cordon_policy cordon_report cordon_sys)
target_include_directories(cordon_client PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(cordon_client INTERFACE cxx_std_17)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(cordon_client PRIVATE -Wl,--version-script=${exports} -Wl,--gc-sections -Wl,-z,defs,-z,relro,-z,now)
set_target_properties(cordon_client PROPERTIES
  OUTPUT_NAME cordon EXPORT_NAME cordon LINK_DEPENDS ${exports} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  VISIBILITY_INLINES_HIDDEN ON VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

file(RELATIVE_PATH to_programs ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_BINDIR})
target_compile_definitions(cordon_client PRIVATE CORDON_LIBDIR_TO_BINDIR="${to_programs}")
