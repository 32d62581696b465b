include(CMakePackageConfigHelpers)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/cordon)
install(TARGETS cordon_client EXPORT cordon INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/cordon TYPE INCLUDE)
install(EXPORT cordon NAMESPACE cordon:: FILE cordon-targets.cmake DESTINATION ${package})
write_basic_package_version_file(described/cordon-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/cordon-config.cmake ${PROJECT_BINARY_DIR}/described/cordon-config-version.cmake
        DESTINATION ${package})

# Relative, so that the tarball works wherever it is unpacked.
file(RELATIVE_PATH CORDON_LIBDIR_TO_INCLUDEDIR ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${CMAKE_CURRENT_LIST_DIR}/cordon.pc.in described/cordon.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/described/cordon.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
