cordon_layer(spec cordon_json)
