cordon_layer(base tl::expected)
