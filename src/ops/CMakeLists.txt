cordon_layer(ops cordon_store cordon_policy cordon_admission cordon_plan cordon_survey cordon_cgroup cordon_seccomp cordon_launch)
target_compile_definitions(cordon_ops PUBLIC CORDON_VERSION="${PROJECT_VERSION}")
