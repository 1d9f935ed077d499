find_package(LibArchive REQUIRED)
add_layer(import records LibArchive::LibArchive)
