cordon_layer(seccomp cordon_sys ${CORDON_LIBSECCOMP} ${CORDON_LIBSODIUM})
