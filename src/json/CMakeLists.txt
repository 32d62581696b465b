cordon_layer(json cordon_base ${CORDON_LIBYAJL})
