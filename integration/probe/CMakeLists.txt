# Static, so that it runs in any root.
cordon_program(cordon-probe probe.cpp)
cordon_program(cordon-saboteur saboteur.cpp ${CORDON_LIBSECCOMP})

# The runtime with another version and every address moved, to stand for an upgrade.
cordon_program(cordon-runtime-other ${PROJECT_SOURCE_DIR}/src/cli/runtime_main.cpp cordon_cli)
target_sources(cordon-runtime-other PRIVATE ${PROJECT_SOURCE_DIR}/src/cli/runtime.cpp)
target_compile_options(cordon-runtime-other PRIVATE -O1 -UCORDON_VERSION -DCORDON_VERSION="other")
target_link_options(cordon-runtime-other PRIVATE -Wl,--no-gc-sections)
