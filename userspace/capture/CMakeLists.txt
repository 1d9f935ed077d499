pkg_check_modules(bpf REQUIRED IMPORTED_TARGET libbpf)
find_library(PFM pfm REQUIRED)
add_layer(capture host records PkgConfig::bpf ${PFM})
add_dependencies(capture skeleton)
