cordon_layer(sys cordon_base ${CORDON_LIBCAP})
