cordon_layer(store cordon_sys cordon_json cordon_spec)
