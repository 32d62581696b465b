cordon_layer(policy cordon_json)
