pkg_check_modules(elf REQUIRED IMPORTED_TARGET libelf libdw zlib)
add_layer(symbolizer base PkgConfig::elf)
