pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
add_layer(host symbolizer PkgConfig::hwloc)
