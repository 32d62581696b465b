find_path(CORDON_TOML_HEADERS toml++/toml.h REQUIRED)

cordon_layer(install cordon_json cordon_policy cordon_sys)
target_include_directories(cordon_install SYSTEM PRIVATE ${CORDON_TOML_HEADERS})
