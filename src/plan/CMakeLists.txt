cordon_layer(plan cordon_harden)
