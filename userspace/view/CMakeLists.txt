add_layer(view analysis)
