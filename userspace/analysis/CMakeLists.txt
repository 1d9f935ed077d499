add_layer(analysis records)
