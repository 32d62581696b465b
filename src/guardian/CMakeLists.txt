cordon_layer(guardian cordon_sys)
