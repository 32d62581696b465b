cordon_layer(admission cordon_policy cordon_harden ${CORDON_LIBSODIUM})
