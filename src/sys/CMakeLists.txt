cordon_layer(sys cordon_base)
