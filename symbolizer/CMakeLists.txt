pkg_check_modules(elf REQUIRED IMPORTED_TARGET libelf libdw zlib)
find_library(ZYDIS Zydis REQUIRED)
add_layer(symbolizer base PkgConfig::elf ${ZYDIS})
