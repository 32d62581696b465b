cordon_layer(report cordon_json)
