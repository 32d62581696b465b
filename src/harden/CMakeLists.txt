cordon_layer(harden cordon_base)
