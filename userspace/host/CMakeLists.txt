add_layer(host symbolizer)
