cordon_layer(cgroup cordon_sys cordon_harden)

# Dynamic, because distributions have no static libsystemd.
find_library(CORDON_LIBSYSTEMD systemd REQUIRED)
add_executable(cordon-systemd-helper systemd_helper/main.cpp)
target_link_libraries(cordon-systemd-helper PRIVATE ${CORDON_LIBSYSTEMD})
target_link_options(cordon-systemd-helper PRIVATE -Wl,--as-needed -Wl,-z,relro,-z,now)
set_target_properties(cordon-systemd-helper PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
