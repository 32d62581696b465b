cordon_layer(survey cordon_sys cordon_harden)
