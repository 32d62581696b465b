cordon_layer(plan cordon_harden cordon_report)
