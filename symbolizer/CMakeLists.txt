pkg_check_modules(elf REQUIRED IMPORTED_TARGET libelf)
add_layer(symbolizer base PkgConfig::elf)
