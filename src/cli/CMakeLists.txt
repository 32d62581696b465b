find_package(CLI11 REQUIRED)

cordon_layer(cli cordon_ops)
target_link_libraries(cordon_cli PRIVATE CLI11::CLI11)

cordon_program(cordon-runtime runtime_main.cpp cordon_cli)
cordon_program(cordon cordon_main.cpp cordon_cli cordon_install cordon_selftest)
