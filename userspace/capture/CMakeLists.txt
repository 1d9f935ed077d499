pkg_check_modules(bpf REQUIRED IMPORTED_TARGET libbpf)
add_layer(capture host records PkgConfig::bpf)
add_dependencies(capture skeleton)
